"""The options that say what a job needs, and the JobSpec that they make."""

import posixpath
from collections.abc import Callable
from typing import TypeVar

from rowel.commands.command import CLUSTERS, common_options
from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import gpu_options
from rowel.commands.jobs.values import (
    DEFAULT_NICE,
    normal_hosts,
    parse_mail_types,
    parse_nice,
    parse_warning,
    read_hosts,
)
from rowel.commands.options import Arguments, Option, option, refused, without_effect
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.model.durations import parse_duration, parse_time_limit
from rowel.model.errors import InvalidArgument
from rowel.model.job import MAX_PRIORITY
from rowel.model.job_spec import JobSpec, Shape
from rowel.model.limits import MAX_TEXT_LENGTH
from rowel.model.mail import is_address
from rowel.model.sizes import parse_size
from rowel.model.values import (
    parse_choice,
    parse_count,
    parse_count_range,
    parse_integer,
    parse_yes_no,
    split_list,
)

Value = TypeVar("Value")

BAD_OPTION = 255


def job_options(prefix: str) -> list[Option]:
    """`prefix` begins the names of the command's variables."""
    rows = [
        option("-J --job-name=NAME", "The job's name.", "JOB_NAME"),
        option(
            "-p --partition=LIST",
            "Run in whichever of these partitions is first.",
            "PARTITION",
            "partition",
        ),
        option("--reservation=NAME", "Run inside this reservation.", "RESERVATION", "reservation"),
        option("-A --account=NAME", "Charge this account.", "ACCOUNT"),
        option(
            "-t --time=TIME", "The time limit: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S.", "TIMELIMIT"
        ),
        option(
            "--time-min=TIME", "Accept a limit as short as this, if the job then starts sooner."
        ),
        option("-b --begin=TIME", "Start no sooner than this."),
        option("--deadline=TIME", "Give up unless the job can end by then."),
        option("-N --nodes=MIN[-MAX]", "How many nodes."),
        option("-n --ntasks=N", "How many tasks."),
        option("--ntasks-per-node --tasks-per-node=N", "How many tasks on each node."),
        option("-c --cpus-per-task=N", "How many CPUs for each task."),
        option("--mincpus=N", "The fewest CPUs on each node."),
        option("--mem=SIZE", "Memory on each node; 0 takes it all.", "MEM_PER_NODE"),
        option("--mem-per-cpu=SIZE", "Memory for each CPU.", "MEM_PER_CPU"),
        option("--tmp=SIZE", "Only nodes with this much temporary disk."),
        option("--sockets-per-node=N", "Only nodes with this many sockets."),
        option("--cores-per-socket=N", "Only nodes with this many cores on a socket."),
        option("--threads-per-core=N", "Use this many threads of each core.", "THREADS_PER_CORE"),
        option(
            "--hint=HINT",
            "With nomultithread or compute_bound, use one thread of each core.",
            "HINT",
        ),
        option("--exclusive[=KIND]", "Share no node with other jobs.", "EXCLUSIVE"),
        option("-O --overcommit", "Let a node's tasks share one task's CPUs.", "OVERCOMMIT"),
        option("--contiguous", "Take neighbouring nodes."),
        option("-w --nodelist=HOSTS", "Include these nodes.", completes="node"),
        option("-F --nodefile=FILE", "Include the nodes that this file lists.", completes="file"),
        option("-x --exclude=HOSTS", "Avoid these nodes.", completes="node"),
        option(
            "-C --constraint=FEATURES",
            "Only nodes with these features: a&b, a|b, (a|b)&c, [a|b].",
            "CONSTRAINT",
        ),
        option("--prefer=FEATURES", "Nodes with these features, if they can be had as soon."),
        option("--gres=LIST", "Generic resources on each node: name[:type][:count].", "GRES"),
        *gpu_options.ROWS,
        option("-L --licenses=LIST", "Licenses: name[:count].", completes="license"),
        option(
            "-d --dependency=LIST", "Wait for other jobs: afterok:ID, afterany:ID, singleton..."
        ),
        option(
            "--kill-on-invalid-dep=YES|NO", "Cancel the job if its dependency can never be met."
        ),
        option("-H --hold", "Submit the job held."),
        option("--nice[=N]", "Lower the job's priority by N (default 100)."),
        option("--priority=N", "Set the job's priority. For administrators."),
        option(
            "--signal=[R][B:]SIGNAL[@SECONDS]",
            "Signal the steps, or with B: the shell, before the time limit. With R: the job may"
            " run into a reservation that has a MaxStartDelay.",
            "SIGNAL",
        ),
        option("-D --chdir=FOLDER", "Run in this folder.", completes="directory"),
        option("--comment=TEXT", "Attach a comment."),
        option("--wckey=KEY", "Attach a key, by which scancel can choose jobs.", "WCKEY"),
        option("--mail-type=LIST", "Send mail on BEGIN, END, FAIL, REQUEUE, TIME_LIMIT, ALL..."),
        option("--mail-user=ADDRESS", "Send the mail here, and not to you."),
        option("-Q --quiet", "Print errors alone."),
    ]
    return [
        *(row._replace(variable=row.variable and f"{prefix}_{row.variable}") for row in rows),
        CLUSTERS,
        *without_effect(
            *("--acctg-freq=X", "-k --no-kill[=X]", "--mem-bind=X"),
            *("--ntasks-per-core=X", "--ntasks-per-socket=X", "-s --oversubscribe", "--profile=X"),
            *("--propagate[=X]", "-q --qos=X", "--spread-job", "--switches=X", "--use-min-nodes"),
            *("-v --verbose", "--wait-all-nodes=X", "--gres-flags=X"),
        ),
        *refused(
            *("--bb=X", "--bbf=X", "--cluster-constraint=X", "--container=X", "-S --core-spec=X"),
            *("--cpu-freq=X", "--delay-boot=X", "-B --extra-node-info=X"),
            *("--gid=X", "--gpu-freq=X", "--mcs-label=X", "--network=X", "--reboot"),
            *("--thread-spec=X", "--uid=X"),
        ),
        *common_options("h"),
    ]


def stream_options(prefix: str) -> list[Option]:
    return [
        option("-i --input=FILE", "Read standard input from this file.", f"{prefix}_INPUT", "file"),
        option(
            "-o --output=FILE",
            "Write standard output to this file; %j is the job's id.",
            f"{prefix}_OUTPUT",
            "file",
        ),
        option("-e --error=FILE", "Write standard error to this file.", f"{prefix}_ERROR", "file"),
        option(
            "--open-mode=append|truncate",
            "What to do with files that exist.",
            f"{prefix}_OPEN_MODE",
        ),
        option(
            "--export=LIST",
            "Which variables to pass on: ALL, NONE, NIL, NAME or NAME=VALUE.",
            f"{prefix}_EXPORT",
        ),
    ]


class Reader:
    """Reads options' values, and refuses a bad one in Slurm's words."""

    def __init__(self, invocation: Invocation, arguments: Arguments) -> None:
        self._invocation, self._arguments = invocation, arguments
        self._error = f"{invocation.program}: error:"

    def value(self, name: str, parse: Callable[[str], Value]) -> Value | None:
        with refusing(f"{self._error} Invalid --{name} specification", status=BAD_OPTION):
            return parse(self._arguments[name]) if name in self._arguments else None

    def count(self, name: str) -> int:
        text = self._arguments[name]
        with refusing(f'{self._error} Invalid numeric value "{text}" for --{name}.'):
            return parse_count(text, 1) if name in self._arguments else 0

    def file(self, name: str) -> str:
        text = self._arguments[name]
        return "/dev/null" if text.lower() == "none" else text

    def appends(self) -> bool | None:
        modes = ("append", "a", "truncate", "t")
        return self.value("open-mode", lambda text: parse_choice(text, modes) in modes[:2])

    def work_dir(self) -> str:
        return posixpath.normpath(self._invocation.path(self._arguments["chdir"]))

    def spec(self, default_name: str) -> JobSpec:
        invocation, arguments = self._invocation, self._arguments
        if "mail-type" in arguments:  # unlike others, this option adds up when it is repeated
            arguments.given["mail-type"] = ",".join(
                v for name, v in arguments.history if name == "mail-type"
            )
        if arguments["mail-user"] and not is_address(arguments["mail-user"]):
            invocation.hint(f"warning: {arguments['mail-user']!r} is no address, and gets no mail")
        line = " ".join([invocation.program, *invocation.arguments])
        return JobSpec(
            name=arguments["job-name"] or default_name,
            shape=self.shape(),
            partitions=split_list(arguments["partition"]),
            reservation=arguments["reservation"],
            account=arguments["account"],
            qos=arguments["qos"],
            wckey=arguments["wckey"],
            comment=arguments["comment"],
            time_limit=self.value("time", parse_time_limit) or 0,
            time_min=self.value("time-min", parse_duration) or 0,
            begin=self.value("begin", invocation.time) or 0,
            deadline=self.value("deadline", invocation.time) or 0,
            warning=self.value("signal", parse_warning),
            hold="hold" in arguments,
            nice=self.value("nice", lambda n: parse_nice(n or DEFAULT_NICE)) or 0,
            priority=self.value(
                "priority",
                lambda n: MAX_PRIORITY if n.upper() == "TOP" else parse_integer(n, 0, MAX_PRIORITY),
            ),
            dependency=arguments["dependency"],
            kill_on_invalid_dependency=self.value("kill-on-invalid-dep", parse_yes_no),
            work_dir=self.work_dir(),
            submit_line=as_bytes(line).decode(errors="replace")[:MAX_TEXT_LENGTH],
            submit_dir=invocation.directory,
            submit_host=invocation.host,
            submit_session=invocation.session,
            tasks_per_core=self.count("ntasks-per-core"),
            tasks_per_socket=self.count("ntasks-per-socket"),
            oversubscribe="oversubscribe" in arguments,
            mail_user=arguments["mail-user"],
            mail_types=self.value("mail-type", parse_mail_types) or (),
        )

    def shape(self) -> Shape:
        arguments = self._arguments
        tasks = self.count("ntasks")
        min_nodes, max_nodes = self._node_counts(tasks)
        if len(arguments.typed & {*gpu_options.MEMORY_OPTIONS}) > 1:
            program = self._invocation.program
            raise Exit(
                f"{program}: fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive."
            )
        if (kind := arguments["exclusive"]) in ("user", "mcs", "topo"):
            raise Exit(
                f"{self._error} --exclusive={kind} is not supported by Rowel", status=BAD_OPTION
            )
        memory = {name: self.value(name, parse_size) for name in ("mem", "mem-per-cpu")}
        by = arguments.last_of(*gpu_options.MEMORY_OPTIONS)
        gives_way = gpu_options.gives_way(arguments, "cpus-per-task")
        hints = ("nomultithread", "compute_bound", "multithread", "memory_bound")
        one_thread = self.value("hint", lambda text: parse_choice(text, hints)) in hints[:2]
        return Shape(
            min_nodes=min_nodes,
            max_nodes=max_nodes,
            tasks=tasks,
            cpus_per_task=0 if gives_way else self.count("cpus-per-task"),
            tasks_per_node=self.count("ntasks-per-node"),
            min_cpus=self.count("mincpus"),
            memory_per_node=memory["mem"] if by == "mem" else None,
            memory_per_cpu=memory["mem-per-cpu"] if by == "mem-per-cpu" else None,
            tmp_disk=self.value("tmp", parse_size) or 0,
            sockets_per_node=self.count("sockets-per-node"),
            cores_per_socket=self.count("cores-per-socket"),
            threads_per_core=self.count("threads-per-core") or int(one_thread),
            exclusive=bool(
                self.value(
                    "exclusive", lambda text: text in ("", "exclusive") or parse_yes_no(text)
                )
            ),
            contiguous="contiguous" in arguments,
            overcommit="overcommit" in arguments,
            features=arguments["constraint"],
            prefer=arguments["prefer"],
            required_nodes=self._hosts(arguments.last_of("nodelist", "nodefile") or "nodelist"),
            excluded_nodes=self._hosts("exclude"),
            gres=arguments["gres"],
            licenses=arguments["licenses"],
            gpus=gpu_options.gpu_request(arguments, self.value),
        )

    def _node_counts(self, tasks: int) -> tuple[int, int]:
        text = self._arguments["nodes"]
        with refusing(f'{self._error} "{text}" is not a valid node count', status=BAD_OPTION):
            least, most = parse_count_range(text) if "nodes" in self._arguments else (0, 0)
        if 0 < tasks < least:
            warning = f"can't run {tasks} processes on {least} nodes, setting nnodes to {tasks}"
            self._invocation.complain(f"{self._invocation.program}: warning: {warning}")
            return tasks, tasks
        return least, most

    def _hosts(self, name: str) -> str:
        """A value with a slash in it names a file."""
        text = self._arguments[name]
        try:
            if name == "nodefile" or "/" in text:
                with self._invocation.path(text).open("rb") as file:
                    text = read_hosts(file, "replace")
            return normal_hosts(text)
        except OSError as error:
            raise Exit(
                f"{self._error} cannot read {text}: {error.strerror}", status=BAD_OPTION
            ) from None
        except InvalidArgument as error:
            raise refusal(
                error, f"{self._error} Invalid --{name} specification", status=BAD_OPTION
            ) from None
