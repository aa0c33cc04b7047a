#!/bin/sh
# The floor for any engine under an SDK: it calls no model, stores nothing, and answers "done".
read -r hello
id=${hello#*'"request_id":"'}
printf '{"type":"control_response","response":{"subtype":"success","request_id":"%s","response":{}}}\n' "${id%%'"'*}"
read -r _prompt
echo '{"type":"result","subtype":"success","is_error":false,"result":"done"}'
while read -r _rest; do :; done
