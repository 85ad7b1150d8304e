"""The services that name people, and that add, remove and list watches."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from his_gpt_core.agent import Agent
from his_gpt_ros import srv
from his_gpt_ros.common.conversions import watch_message
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import AgentSettings


class MemoryServices:
    """Lives as long as the node. Requests write to the disk, so a worker takes them, in order."""

    def __init__(self, node: ManagedNode[AgentSettings]) -> None:
        self._node = node
        for service_type, name, work in (
            (srv.NamePerson, "his/name_person", _name_person),
            (srv.AddWatch, "his/add_watch", _add_watch),
            (srv.RemoveWatch, "his/remove_watch", _remove_watch),
            (srv.ListWatches, "his/list_watches", _list_watches),
        ):
            node.add_service(service_type, name, partial(self._begin, work))

    def attach(self, agent: Agent) -> None:
        """Serve with this agent from now on."""
        self._agent = agent
        self._worker = ThreadPoolExecutor(1, "memory_services")

    def detach(self) -> None:
        """Finish the requests in hand, so that none reaches a closed agent."""
        self._worker.shutdown()

    def _begin(self, work: Callable[[Agent, Any], Any], request: Any) -> Future:
        self._node.catch_up()
        return self._worker.submit(work, self._agent, request)


def _name_person(agent: Agent, request: srv.NamePerson.Request) -> None:
    agent.name_person(request.person_id, request.name)


def _add_watch(agent: Agent, request: srv.AddWatch.Request) -> None:
    agent.add_watch(request.watch.name, request.watch.condition, request.watch.person)


def _remove_watch(agent: Agent, request: srv.RemoveWatch.Request) -> None:
    agent.remove_watch(request.name)


def _list_watches(agent: Agent, _: srv.ListWatches.Request) -> srv.ListWatches.Response:
    return srv.ListWatches.Response(watches=[watch_message(watch) for watch in agent.watches()])
