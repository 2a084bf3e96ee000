"""sbatch's rarer sources of options and variables. The expected values are Slurm's."""

import pytest

from support.cluster import Cluster

PBS = """\
#!/bin/sh
#SBATCH -J own -t 5
true
#PBS -N pbs -h -m ae -M a@b -j oe
#PBS -l nodes=2:ppn=3,walltime=01:00:00 -l mem=2gb
"""


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        yield running


def shown(cluster, script, options="", fields="%j %l %D %C %m"):
    return cluster.job(cluster.out(f"sbatch --parsable -H {options}", stdin=script), fields)


def test_pbs_lines_rank_between_the_command_line_and_sbatch_lines(shared):
    assert shown(shared, PBS) == "pbs 1:00:00 2 6 2G"
    assert shown(shared, PBS, "-J typed") == "typed 1:00:00 2 6 2G"
    assert shown(shared, PBS, "--ignore-pbs") == "own 5:00 1 1 100M"


def test_pbs_select(shared):
    script = "#!/bin/sh\n#PBS -l select=2:ncpus=4:mpiprocs=2:mem=1gb\n"
    assert shown(shared, script, fields="%D %C %c %m") == "2 8 4 1G"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("#PBS -Y", "invalid option -- 'Y'"),
        ("#PBS is old", "Invalid argument: is"),
        ("#PBS -m x", "-m takes the letters"),
        ("#PBS -l walltime=soon", "Invalid --time specification"),
        ("#PBS -l nodes=2:ppn=0", "'0'"),
    ],
)
def test_a_bad_pbs_line_is_refused(shared, line, complaint):
    result = shared.run("sbatch", stdin=f"#!/bin/sh\n{line}\n")
    assert (result.out, complaint in result.err) == ("", True), result.err


@pytest.mark.parametrize(
    "rivals",
    ["--mem=1 --mem-per-cpu=1", "--mem=1 --mem-per-gpu=1", "--mem-per-gpu=1 --mem-per-cpu=1"],
)
def test_a_script_cannot_ask_for_memory_in_two_ways(shared, rivals):
    result = shared.run("sbatch", stdin=f"#!/bin/sh\n#SBATCH {rivals}\n")
    assert (result.status, "are mutually exclusive" in result.err) == (1, True)


def test_slurm_lines_count_but_are_frowned_on(shared):
    result = shared.run("sbatch --parsable -H", stdin="#!/bin/sh\n#SLURM -J old\n")
    assert "Change from #SLURM to #SBATCH" in result.err
    assert shared.job(result.out.strip(), "%j") == "old"


def test_variables_from_a_file_take_the_place_of_ones_own(shared):
    (shared.work / "variables").write_bytes(b"A=1\0B=x y\nz\0")
    job = """-W -o got --wrap 'echo "$A $B $OWN"'"""
    assert shared.shell(f"sbatch --export-file=7 {job} 7< variables", OWN="mine").status == 0
    assert (shared.work / "got").read_text() == "1 x y\nz \n"
    (shared.work / "variables").write_bytes(b"A=1\0oops\0")
    assert "'oops' is not NAME=value" in shared.run(f"sbatch --export-file=variables {job}").err
    assert "Could not open" in shared.run(f"sbatch --export-file=gone {job}").err


def test_a_job_that_is_given_no_variables_still_finds_srun_and_the_cluster(shared):
    shared.out("sbatch -W --export=NONE -o found --wrap 'srun --version; srun echo ran'")
    version, ran = (shared.work / "found").read_text().splitlines()
    assert ("Rowel" in version, ran) == (True, "ran")


def test_a_missing_interpreter_is_named(shared):
    assert shared.run("sbatch -W -o named", stdin="#!/no/such -x\n").status == 2
    assert "bad interpreter(/no/such): No such file" in (shared.work / "named").read_text()
