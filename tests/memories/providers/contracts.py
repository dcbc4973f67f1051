"""What each provider sends when it refuses a request, and the rules by which it refuses, for the scripted server."""

from tests.fixtures.chat_server import Step


def error(status, message, code=None, kind="invalid_request_error", **more):
    return Step(status=status, body={"error": {"message": message, "type": kind, "param": None, "code": code, **more}})


QUOTA = "You exceeded your current quota, please check your plan and billing details."
FILTERED = {
    "OpenAI": error(400, "Invalid prompt: your prompt was flagged.", "invalid_prompt"),
    "Azure OpenAI": error(
        400, "The response was filtered.", "content_filter", None, innererror={"code": "ResponsibleAIPolicyViolation"}
    ),
    "DashScope": error(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
    "DeepSeek": error(400, "Content Exists Risk", "invalid_request_error"),
}
TOO_LONG = {
    "OpenAI": error(400, "Input tokens exceed the configured limit.", "context_length_exceeded"),
    "OpenAI, by the minute": error(429, "Request too large for this model on tokens per min.", "rate_limit_exceeded"),
    "DashScope": error(400, "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"),
    "DeepSeek": error(400, "This model's maximum context length is 65536 tokens.", "invalid_request_error"),
    "vLLM": error(400, "The decoder prompt (length 5951) is longer than the maximum model length of 4096.", 400),
    "older vLLM": Step(
        status=400, body={"object": "error", "message": "This model's maximum context length is 4096 tokens."}
    ),
    "llama.cpp": error(400, "request (7717 tokens) exceeds the available context size (2048 tokens)", 400),
    "a proxy": Step(status=413, body="Request Entity Too Large"),
}
OUT_OF_CREDIT = {
    "OpenAI": error(429, QUOTA, "insufficient_quota", "insufficient_quota"),
    "DashScope": error(400, "Access denied, please make sure your account is in good standing.", "Arrearage"),
    "DeepSeek": error(402, "Insufficient Balance"),
}
BUSY = {
    "DashScope": error(429, f"{QUOTA} See https://help.aliyun.com/error-code#token-limit", "insufficient_quota"),
    "DeepSeek": Step("{", finish_reason="insufficient_system_resource"),
    "llama.cpp": error(503, "Loading model", 503, "unavailable_error"),
    "a gateway": Step(body={"error": {"message": "Upstream error", "code": 502}}),
}


def _hosted(request, path):
    if request.path != f"{path}/chat/completions":
        return error(404, "Not found")
    if request.headers.get("authorization") != "Bearer the-key":
        return error(401, "Incorrect API key provided.", "invalid_api_key")
    if request.format == "json_object" and "json" not in request.prompt.lower():
        return error(400, "'messages' must contain the word 'json' to use 'response_format' of type 'json_object'.")
    return None


def _is_strict(node):
    """OpenAI's structured outputs: every object is closed, every property is required, and nothing has a default."""
    if isinstance(node, list):
        return all(map(_is_strict, node))
    if not isinstance(node, dict):
        return True
    if node.get("type") == "object" and (
        node.get("additionalProperties") is not False or node.get("required") != list(node.get("properties", ()))
    ):
        return False
    return "default" not in node and all(map(_is_strict, node.values()))


def openai(request, path="/v1"):
    if unknown := request.body.keys() - {"model", "messages", "response_format", "reasoning_effort"}:
        return error(400, f"Unrecognized request argument supplied: {unknown}")
    if request.format == "json_schema" and not _is_strict(request.body["response_format"]["json_schema"]["schema"]):
        return error(400, "Invalid schema for response_format.")
    return _hosted(request, path)


def azure(request):
    return openai(request, "/openai/v1")


def dashscope(request):
    if request.body.get("enable_thinking") is not False:
        return error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    return _hosted(request, "/compatible-mode/v1")


def deepseek(request):
    if request.format == "json_schema":
        return error(400, "This response_format type is unavailable now", "invalid_request_error")
    return _hosted(request, "")


def self_hosted(request):
    return None if request.path == "/v1/chat/completions" else error(404, "Not found")


RULES = {
    "OpenAI": openai,
    "Azure OpenAI": azure,
    "DashScope": dashscope,
    "DeepSeek": deepseek,
    "Ollama": self_hosted,
    "vLLM": self_hosted,
    "llama.cpp": self_hosted,
}
