"""The Spark job of `mailquarry index --spark`, which has this file built in.

It only moves lines between the binary's steps: `batch plan` and `batch commit` on the driver, and
`batch task` on the executors. Its one argument is JSON in hexadecimal, from `submit.rs`.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import IO, Any

from pyspark import AccumulatorParam, SparkConf, SparkContext, SparkFiles

# Results that have come in are committed this often.
COMMIT_SECONDS = 2
# A result can go stale, and one executor may fail to read what another can.
ROUNDS = 3


class StepFailed(Exception):
    """The binary ended with an error, which is the message."""


@dataclass(frozen=True)
class Program:
    """How to run the binary on the archive, from any machine of the job."""

    binary: str
    archive: str
    cache_mib: int
    variables: dict[str, str]
    tokens: bytes = field(default=b"", repr=False)
    is_on_submitter: bool = False

    def shipped(self) -> str:
        """Spark's copy of the binary. YARN and Kubernetes put it in the working folder.

        YARN gives none to a driver in client mode, which is where the original is.
        """
        name = os.path.basename(self.binary)
        other = self.binary if self.is_on_submitter else os.path.abspath(name)
        places = [SparkFiles.get(name), other]
        for path in filter(os.path.isfile, places):
            if not os.access(path, os.X_OK):
                os.chmod(path, 0o755)
            return path
        raise StepFailed(f"Spark did not put the binary at {' or '.join(places)}")

    @contextmanager
    def start(self, arguments: list[str]) -> Iterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
        """Starts a step, and gives its process and the file that takes its standard error."""
        # Spark deletes these folders with the job, so no copy of a segment outlasts it. On the
        # submitting machine the variable names the site's own folders, which all jobs share.
        local = "" if self.is_on_submitter else os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
        cache = os.path.join(local or SparkFiles.getRootDirectory(), "mailquarry-cache")
        command = [self.shipped(), "--archive", self.archive, "--cache", cache]
        command += ["--cache-size", str(self.cache_mib), "batch", *arguments]
        with tempfile.NamedTemporaryFile() as tokens, tempfile.TemporaryFile() as errors:
            variables = {**self.variables, **os.environ}
            if self.tokens:
                tokens.write(self.tokens)
                tokens.flush()
                variables["HADOOP_TOKEN_FILE_LOCATION"] = tokens.name
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=variables
            ) as process:
                yield process, errors

    def run(self, arguments: list[str], lines: list[bytes], tethered: bool = False) -> list[bytes]:
        """Feeds lines to a step, and returns those that it prints."""
        with self.start(arguments + ["--tethered"] * tethered) as (process, errors):
            assert process.stdin and process.stdout
            # A step that ends early is known by its own error.
            with suppress(BrokenPipeError), open(os.dup(process.stdin.fileno()), "wb") as feed:
                feed.writelines(line + b"\n" for line in lines)
            if not tethered:
                process.stdin.close()
            output = process.stdout.read()
            # 3 says that some mail stays pending, which the next plan sees for itself.
            if process.wait() not in (0, 3):
                errors.seek(0)
                said = errors.read().decode(errors="replace").strip()
                raise StepFailed(f"batch {arguments[0]} ended with {process.returncode}: {said}")
            return output.splitlines()


class Results(AccumulatorParam):  # type: ignore[type-arg]
    """Unlike what a job returns, an accumulator reaches the driver as each task ends."""

    def zero(self, value: list[bytes]) -> list[bytes]:
        return []

    def addInPlace(self, value1: list[bytes], value2: list[bytes]) -> list[bytes]:
        value1.extend(value2)
        return value1


def delegation_tokens(context: SparkContext, may_fetch: bool) -> bytes:
    """The job's tokens for a Hadoop with Kerberos, as a token file. Else nothing."""
    java: Any = context._jvm
    hadoop = java.org.apache.hadoop
    user = hadoop.security.UserGroupInformation.getCurrentUser()
    credentials = user.getCredentials()
    # Spark fetches tokens itself only on YARN and Kubernetes.
    if may_fetch and credentials.numberOfTokens() == 0 and user.hasKerberosCredentials():
        urls = context.getConf().get("spark.kerberos.access.hadoopFileSystems") or ""
        settings = context._jsc.hadoopConfiguration()
        for url in filter(None, map(str.strip, urls.split(","))):
            files = hadoop.fs.Path(url).getFileSystem(settings)
            files.addDelegationTokens(user.getShortUserName(), credentials)
    if credentials.numberOfTokens() == 0:
        return b""
    content = java.java.io.ByteArrayOutputStream()
    credentials.writeTokenStorageToStream(java.java.io.DataOutputStream(content))
    return bytes(content.toByteArray())


class Driver:
    def __init__(self, context: SparkContext, job: dict[str, Any]) -> None:
        self.context = context
        self.cores = int(context.getConf().get("spark.task.cpus") or 1)
        # As in Spark's own jobs, files belong to who submitted it and not to the worker's account.
        variables = {"HADOOP_USER_NAME": context.sparkUser(), **job["variables"]}
        self.settings = Program(job["binary"], job["archive"], job["cache_mib"], variables)
        self.scope = [f"--{it}={job[it]}" for it in ("generation", "through") if job[it]]

    def program(self, for_executors: bool = True) -> Program:
        """Tokens expire, so each round takes the newest. The submitter has its ticket instead."""
        return replace(self.settings, tokens=delegation_tokens(self.context, for_executors))

    def run_here(self, arguments: list[str], lines: list[bytes]) -> list[bytes]:
        is_client = self.context.getConf().get("spark.submit.deployMode") != "cluster"
        program = replace(self.program(for_executors=False), is_on_submitter=is_client)
        return program.run(arguments, lines)

    def try_executors(self) -> None:
        """Waits for executors, and fails early if they cannot run the binary on the archive."""
        program = self.program()
        self.context.parallelize([]).mapPartitions(lambda _: program.run(["task"], [])).count()

    def plan(self, *flags: str) -> list[bytes]:
        workers = max(1, self.context.defaultParallelism // self.cores)
        return self.run_here(["plan", f"--workers={workers}", *self.scope, *flags], [])

    def commit(self, results: list[bytes]) -> None:
        report = json.loads(b"".join(self.run_here(["commit", "--json"], results)))
        say(f"mailquarry-commit {json.dumps(report)}")

    def work(self, tasks: list[bytes]) -> None:
        arrived: list[bytes] = []
        results = self.context.accumulator(arrived, Results())
        program, step = self.program(), ["task", f"--threads={self.cores}"]

        def run_task(task: bytes) -> None:
            results.add(program.run(step, [task], tethered=True))

        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(self.context.parallelize(tasks, len(tasks)).foreach, run_task)
            try:
                has_ended = False
                while not has_ended:
                    has_ended = bool(wait([job], COMMIT_SECONDS).done)
                    if batch := arrived[:]:
                        del arrived[: len(batch)]
                        self.commit(batch)
            except BaseException:
                self.context.cancelAllJobs()
                raise
            job.result()

    def run(self) -> None:
        self.try_executors()
        say(f"Spark is ready: {self.context.applicationId}")
        for _ in range(ROUNDS):
            if not (tasks := self.plan()):
                break
            say(f"Tasks to index: {len(tasks)}")
            self.work(tasks)
        if tasks := self.plan("--merge"):
            say(f"Tasks to merge small segments: {len(tasks)}")
            self.work(tasks)


def say(line: str) -> None:
    print(line, flush=True)


def main() -> None:
    job = json.loads(bytes.fromhex(sys.argv[1]))
    with SparkContext(conf=SparkConf().setIfMissing("spark.log.level", "WARN")) as context:
        try:
            Driver(context, job).run()
        except StepFailed as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
