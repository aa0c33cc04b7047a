"""Times the official Python SDK: official.py RUNS [SESSION_ID]."""

import json
import sys
import time

from claude_agent_sdk import get_session_messages, list_sessions

runs, *session = sys.argv[1:]
times, answer = [], []
for _ in range(int(runs)):
    start = time.perf_counter()
    if session:
        answer = [message.uuid for message in get_session_messages(session[0])]
    else:
        answer = [f"{info.session_id} {info.summary}" for info in list_sessions()]
    times.append((time.perf_counter() - start) * 1000)
print(json.dumps({"times": times, "answer": answer}), flush=True)
sys.stdin.read()
