"""A small Python client of the running agent."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.action import Ask
from his_gpt_ros.msg import Answer
from his_gpt_ros.srv import HisQA

_GRACE_S = 5.0


class HisClient:
    """Has a node and a thread of its own, so its calls may block anywhere, even in another node's callback.

    with HisClient() as client:
        print(client.ask("What is he doing?").text)
    """

    def __init__(self, namespace: str = "", discovery_timeout_s: float = 15.0) -> None:
        self._discovery_timeout_s = discovery_timeout_s
        self._context = Context()
        self._context.init(args=[])
        self.node = Node(
            f"his_client_{os.getpid()}_{id(self)}",
            namespace=namespace,
            context=self._context,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._is_closed = False
        self._thread = threading.Thread(target=self._spin, name="his_client", daemon=True)
        self._thread.start()

    def __enter__(self) -> HisClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._is_closed = True
        self._executor.wake()
        self._thread.join()
        self._executor.shutdown()
        if "his/ask" in self._clients:
            self._clients.pop("his/ask").destroy()
        self.node.destroy_node()
        self._context.try_shutdown()

    def ask(
        self,
        question: str,
        *,
        timeout_s: float = 30.0,
        on_text: Callable[[str], None] | None = None,
        **fields: str,
    ) -> Answer:
        """The agent's answer, whose `error_code` says whether it is one. Raises `HisError` where no agent replies.

        `fields` are `person_id`, `conversation_id`, `mode` and `actor`. `on_text` gets the text so far as it grows.
        """
        if on_text is None:
            request = HisQA.Request(question=question, timeout_s=float(timeout_s), **fields)
            return self.call(HisQA, "his_qa", request, timeout_s + _GRACE_S).answer
        action = self._client("his/ask", lambda: ActionClient(self.node, Ask, "his/ask"))
        self._require(action.wait_for_server, "his/ask")
        goal = Ask.Goal(question=question, timeout_s=float(timeout_s), **fields)
        sent = action.send_goal_async(goal, lambda update: on_text(update.feedback.text))
        handle = self._result(sent, "his/ask", timeout_s + _GRACE_S)
        try:
            return self._result(
                handle.get_result_async(), "his/ask", timeout_s + _GRACE_S
            ).result.answer
        except KeyboardInterrupt:
            self._result(handle.cancel_goal_async(), "his/ask", 1.0)
            raise

    def call(self, service_type: type, name: str, request: Any, timeout_s: float = 60.0) -> Any:
        """Any service of the nodes, such as `his/rename_object`."""
        client = self._client(name, lambda: self.node.create_client(service_type, name))
        self._require(client.wait_for_service, name)
        future = client.call_async(request)
        try:
            return self._result(future, name, timeout_s)
        finally:
            client.remove_pending_request(future)

    def _client(self, name: str, create: Callable[[], Any]) -> Any:
        with self._lock:
            if name not in self._clients:
                self._clients[name] = create()
            return self._clients[name]

    def _require(self, wait_for_server: Callable[[float], bool], name: str) -> None:
        if not wait_for_server(self._discovery_timeout_s):
            raise HisError(
                ErrorCode.TIMEOUT,
                f"nothing serves {self.node.resolve_service_name(name)} in ROS domain "
                f"{os.environ.get('ROS_DOMAIN_ID', 0)}: start the nodes with `his-ros up`, or check the namespace",
            )

    def _result(self, future: Any, name: str, timeout_s: float) -> Any:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        if not done.wait(timeout_s):
            raise HisError(ErrorCode.TIMEOUT, f"{name} did not reply within {timeout_s:g} s")
        return future.result()

    def _spin(self) -> None:
        while not self._is_closed:
            self._executor.spin_once(timeout_sec=0.2)
