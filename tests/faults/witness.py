"""Records from etcd who led when, and who wrote, before compaction takes the history."""

import base64
import json
import subprocess
import threading

from faults.checks import Lead, Write


class Witness:
    """It watches at every member, since any of them may be killed or cut off."""

    def __init__(self, etcd, prefix):
        self.events, self._etcd, self._prefix = {}, etcd, prefix
        self._stop, self._lock, self._watchers = threading.Event(), threading.Lock(), {}
        self._threads = [threading.Thread(target=self._watch, args=[m]) for m in etcd.members]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        with self._lock:
            self._stop.set()
            for watcher in self._watchers.values():
                watcher.kill()
        for thread in self._threads:
            thread.join()

    def _watch(self, member):
        keys = f"{self._prefix}head", f"{self._prefix}leader0"  # no other key lies between
        while not self._stop.wait(0.2):
            with self._lock:
                if self._stop.is_set():
                    return
                since = f"--rev={max(self.events, default=0) + 1}"
                watcher = self._watchers[member.name] = self._etcd.start_ctl(
                    "watch", since, "-w", "json", *keys, member=member, stderr=subprocess.DEVNULL
                )
            with watcher:
                for line in watcher.stdout:
                    if line.startswith("{") and line.endswith("\n"):
                        self._note(json.loads(line)["Events"] or ())

    def _note(self, events):
        for pair in (event["kv"] for event in events):
            event = Lead(revision := pair["mod_revision"])
            if base64.b64decode(pair["key"]).endswith(b"head"):
                epoch = json.loads(base64.b64decode(pair["value"]))["epoch"]
                event = Write(revision, epoch, pair["version"])
            with self._lock:
                self.events[revision] = event
