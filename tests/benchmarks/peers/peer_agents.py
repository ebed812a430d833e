"""The peers. This runs in their own environment: NAME STAND_IN_URL FOLDER."""

import json
import sqlite3
import sys
from functools import partial
from typing import Annotated

from tests.benchmarks.peers.journeys import CONFIRM, SCRIPT
from tests.benchmarks.peers.measuring import Agent, take_requests
from tests.benchmarks.peers.peer_shop import GATED, MODEL, POLICY, TOOLS

WAITING = "Please confirm."


class Peer(Agent):
    def check(self, conversation, text, reply):
        if text != CONFIRM:
            self.step = SCRIPT[text]
        waits = self.step.proposes and text != CONFIRM
        assert reply == (WAITING if waits else self.step.text), (text, reply)


class LangGraph(Peer):
    """LangChain's `create_agent`, with approvals, prompt caching and SQLite checkpoints."""

    def __init__(self, url, path, delta=False):
        from langchain.agents import AgentState, create_agent
        from langchain.agents.middleware import HumanInTheLoopMiddleware
        from langchain_anthropic import ChatAnthropic
        from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
        from langgraph.channels import DeltaChannel
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph.message import add_messages
        from langgraph.types import Command

        def append(messages, writes):
            return add_messages(messages, [message for write in writes for message in write])

        class DeltaState(AgentState):  # in beta: checkpoints stop repeating the whole history
            messages: Annotated[list, DeltaChannel(append)]

        self.path = path
        self.approval = partial(Command, resume={"decisions": [{"type": "approve"}]})
        self.agent = create_agent(
            ChatAnthropic(
                model=MODEL, base_url=url, api_key="none", max_tokens=1024, max_retries=0
            ),
            tools=TOOLS,
            system_prompt=POLICY,
            middleware=[
                HumanInTheLoopMiddleware(interrupt_on=dict.fromkeys(GATED, True)),
                AnthropicPromptCachingMiddleware(),
            ],
            state_schema=DeltaState if delta else None,
            checkpointer=SqliteSaver(sqlite3.connect(path, check_same_thread=False)),
        )

    def turn(self, conversation, text):
        said = {"messages": [{"role": "user", "content": text}]}
        result = self.agent.invoke(
            self.approval() if text == CONFIRM else said,
            {"configurable": {"thread_id": conversation}},
            durability="async",
            version="v2",
        )
        return WAITING if result.interrupts else result.value["messages"][-1].text


class BareLoop(Peer):
    """The SDK's tool runner and a table of messages: no gate, no audit."""

    def __init__(self, url, path):
        import anthropic

        self.path = path
        self.client = anthropic.Anthropic(base_url=url, api_key="none", max_retries=0)
        self.tools = {tool.__name__: anthropic.beta_tool(tool) for tool in TOOLS}
        self.database = sqlite3.connect(path)
        self.database.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE m(id INTEGER PRIMARY KEY, c TEXT, body TEXT);"
            "CREATE INDEX m_c ON m(c);"
        )

    def turn(self, conversation, text):
        rows = self.database.execute("SELECT body FROM m WHERE c = ? ORDER BY id", [conversation])
        messages, content = [json.loads(body) for (body,) in rows], text
        if text == CONFIRM:  # the runner has no durable approval, so the held call is run here
            call = messages[-1]["content"][-1]
            result = self.tools[call["name"]].call(call["input"])
            content = [{"type": "tool_result", "tool_use_id": call["id"], "content": result}]
        messages.append({"role": "user", "content": content})
        self._save(conversation, messages[-1])
        runner = self.client.beta.messages.tool_runner(
            model=MODEL,
            max_tokens=1024,
            system=POLICY,
            tools=list(self.tools.values()),
            messages=messages,
            cache_control={"type": "ephemeral"},
            thread=False,
        )
        for message in runner:
            blocks = [block.to_dict() for block in message.content]
            self._save(conversation, {"role": "assistant", "content": blocks})
            if any(block.get("name") in GATED for block in blocks):
                return WAITING
            if results := runner.generate_tool_call_response():
                self._save(conversation, results)
        return message.content[0].text

    def _save(self, conversation, message):
        with self.database:
            row = [conversation, json.dumps(message)]
            self.database.execute("INSERT INTO m(c, body) VALUES (?, ?)", row)


PEERS = {
    "LangGraph": LangGraph,
    "LangGraph, delta": partial(LangGraph, delta=True),
    "Bare SDK loop": BareLoop,
}

if __name__ == "__main__":
    name, url, folder = sys.argv[1:]
    take_requests(PEERS[name](url, f"{folder}/{name}.db"))
