from aiohttp import web

from tests.support.cases import LEAK, OSLO
from tests.support.client import ask
from tests.support.proxy import wait_for
from tests.support.wire import CHAT, Reply


def test_a_raised_context_holds_for_requests_without_tools_and_leaving_the_gpu_is_logged(
    ollama, proxy, route
):
    model, loads = f"sized{route.replace('/', '-')}", [4096]

    def respond(seen):
        loads.append(seen.body.get("options", {}).get("num_ctx", 4096))
        if len(seen.raw) // 4 > loads[-1] and seen.body.get("truncate") is False:
            return Reply(status=400, error="the input length exceeds the context length")
        return Reply(LEAK, prompt_tokens=len(seen.raw) // 4)

    async def running(request):
        runner = {
            "name": f"{model}:latest",
            "context_length": loads[-1],
            "size": loads[-1],
            "size_vram": 4096,
        }
        return web.json_response({"models": [runner]})

    ollama.models[model] = ollama.models["tagged"] | {"model_info": {"llama.context_length": 131072}}
    ollama.respond, ollama.other_routes["/api/ps"] = respond, running
    assert ask(proxy.url, route, model=model, prompt="abc " * 7000).calls == [OSLO]
    assert ask(proxy.url, route, (), model=model).text == LEAK
    assert (loads[1:], {seen.path for seen in ollama.chats}) == ([4096, 16384, 16384], {CHAT})
    assert wait_for(lambda: f"{model} {route}: with a context of 16384 tokens only 25%" in proxy.log)
