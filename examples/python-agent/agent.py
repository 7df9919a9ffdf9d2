"""A tool loop on the standard library. Tools come from MCP_URL, and the model from OPENAI_BASE_URL."""

import itertools
import json
import os
import sys
import urllib.request

MAX_STEPS = 10
ids = itertools.count(1)
# Both addresses are on this machine, so a proxy in the environment must not get the requests.
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(url, body, headers):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    with opener.open(request) as response:
        return json.loads(response.read() or "null")


def mcp(method, **fields):
    message = {"jsonrpc": "2.0", "method": method, **fields}
    return post(os.environ["MCP_URL"], message, {"Accept": "application/json, text/event-stream"})


def call_tool(name, arguments):
    try:
        answer = mcp("tools/call", id=next(ids), params={"name": name, "arguments": json.loads(arguments)})
    except json.JSONDecodeError as error:
        return f"Error: the arguments are not JSON: {error}"
    return answer["error"]["message"] if "error" in answer else answer["result"]["content"][0]["text"]


def main(model, request):
    client = {"name": "python-agent", "version": "1"}
    mcp("initialize", id=next(ids), params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
    mcp("notifications/initialized")
    tools = [
        {"type": "function", "function": {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]}}
        for t in mcp("tools/list", id=next(ids))["result"]["tools"]
    ]
    messages = [{"role": "user", "content": request}]
    for _ in range(MAX_STEPS):
        message = post(
            os.environ["OPENAI_BASE_URL"] + "/chat/completions",
            {"model": model, "messages": messages, "tools": tools},
            {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
        )["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            return message["content"]
        for call in message["tool_calls"]:
            result = call_tool(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    sys.exit(f"The model had not finished after {MAX_STEPS} steps.")


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
