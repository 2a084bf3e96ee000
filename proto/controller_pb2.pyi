from rowel.proto import accounting_pb2 as _accounting_pb2
from rowel.proto import advice_pb2 as _advice_pb2
from rowel.proto import agent_pb2 as _agent_pb2
from rowel.proto import backup_pb2 as _backup_pb2
from rowel.proto import calendar_pb2 as _calendar_pb2
from rowel.proto import cluster_pb2 as _cluster_pb2
from rowel.proto import common_pb2 as _common_pb2
from rowel.proto import host_pb2 as _host_pb2
from rowel.proto import job_pb2 as _job_pb2
from rowel.proto import node_pb2 as _node_pb2
from rowel.proto import partition_pb2 as _partition_pb2
from rowel.proto import reservation_pb2 as _reservation_pb2
from rowel.proto import watch_pb2 as _watch_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
