"""For each /v1 route, the /api/chat request that Ollama 0.24 itself would make of a request.

Ollama's oddities are kept on purpose: only the very same prompt finds its prompt cache. Each `as_chat`
raises ValueError where there is no such request. Tool schemas and formats are left for Ollama to judge.
"""
