"""The routes that Hugging Face's `InferenceClient.translation` calls."""

from fastapi import APIRouter, Request, Response

from .parameters import described, json_reply, read
from .schemas import InferenceParameters, InferenceReply, InferenceRequest
from .service import service_of

router = APIRouter(tags=["Hugging Face"])


@router.post("/", **described(InferenceRequest, list[InferenceReply]))
async def inference(request: Request) -> Response:
    """Translates with the model that has the languages, or with the only one."""
    return await _translate(request, None)


@router.post("/models/{name:path}", **described(InferenceRequest, list[InferenceReply]))
async def inference_by_name(request: Request, name: str) -> Response:
    """Translates with the model of this name."""
    return await _translate(request, name)


async def _translate(request: Request, name: str | None) -> Response:
    service, asked = service_of(request), await read(request, InferenceRequest)
    texts = [asked.inputs] if isinstance(asked.inputs, str) else asked.inputs
    service.limits.check_texts(texts)
    given = asked.parameters or InferenceParameters()
    pair = service.pairs.only(given.src_lang, given.tgt_lang, name)
    beams = given.generate_parameters.num_beams if given.generate_parameters else None
    results = await service.translate(request, service.search(pair, beams), texts)
    return json_reply([InferenceReply.of(each, translation_text=each.text) for each in results])
