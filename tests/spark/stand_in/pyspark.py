"""As much of PySpark as the driver uses, placing files as YARN does in client mode.

There `--files` reach only the executors, and never the driver.
"""

import os
import tempfile
import threading
from unittest.mock import MagicMock

ROOT = tempfile.TemporaryDirectory()
# Says whether this thread plays an executor.
CONTAINER = threading.local()

AccumulatorParam = object


class SparkConf(dict):
    def setIfMissing(self, key, value):
        self.setdefault(key, value)
        return self


class SparkFiles:
    @staticmethod
    def getRootDirectory():
        return ROOT.name

    @staticmethod
    def get(name):
        if getattr(CONTAINER, "is_entered", False):
            return os.environ["SHIPPED_FILE"]
        return os.path.join(ROOT.name, name)


class Accumulator:
    def __init__(self, value, param):
        self.add = lambda term: param.addInPlace(value, term)


class Rdd:
    def __init__(self, partitions):
        self.partitions = partitions

    def mapPartitions(self, function):
        return Rdd([in_container(function, it) for it in self.partitions])

    def count(self):
        return sum(map(len, self.partitions))

    def foreach(self, function):
        self.mapPartitions(lambda partition: [function(it) for it in partition])


def in_container(function, partition):
    CONTAINER.is_entered = True
    try:
        return function(partition)
    finally:
        CONTAINER.is_entered = False


class SparkContext:
    applicationId = "stand-in"
    defaultParallelism = 3

    def __init__(self, conf):
        self.conf = conf.setIfMissing("spark.submit.deployMode", "client")
        self._jvm = MagicMock()
        users = self._jvm.org.apache.hadoop.security.UserGroupInformation
        users.getCurrentUser().getCredentials().numberOfTokens.return_value = 0
        users.getCurrentUser().hasKerberosCredentials.return_value = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        ROOT.cleanup()

    def getConf(self):
        return self.conf

    def sparkUser(self):
        return "ada"

    def accumulator(self, value, param):
        return Accumulator(value, param)

    def parallelize(self, items, slices=1):
        return Rdd([items[start::slices] for start in range(slices)])

    def cancelAllJobs(self):
        pass
