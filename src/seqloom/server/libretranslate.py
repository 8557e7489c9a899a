"""The routes of LibreTranslate's protocol."""

import asyncio
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from seqloom.common.languages import is_tag
from seqloom.documents.base import Options
from seqloom.memory.memory import Entry
from seqloom.modeling.text.results import Translation

from .detection import guess_source
from .documents import EXTENSIONS
from .errors import Forbidden
from .pairs import AUTO, Pair
from .parameters import described, json_reply, read, read_upload
from .schemas import (
    Detection,
    DetectRequest,
    FileReply,
    FileRequest,
    Language,
    SuggestRequest,
    TranslateReply,
    TranslateRequest,
)
from .service import Service, service_of, while_connected

router = APIRouter(tags=["LibreTranslate"])


@router.post("/translate", **described(TranslateRequest, TranslateReply))
async def translate(request: Request) -> Response:
    """Translates a text, or a list of texts."""
    service, asked = service_of(request), await read(request, TranslateRequest)
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    service.limits.check_texts(texts)
    pair, detection = await _pair_for(service, asked, texts)
    search = service.search(pair, alternatives=asked.alternatives)
    html = Options(pair.language_to_record(asked.target)) if asked.format == "html" else None
    results = await service.translate(request, search, texts, html)
    replies = [_reply(asked, pair, detection, result) for result in results]
    if isinstance(asked.q, str):
        return json_reply(replies[0])
    names = replies[0] if replies else ["translatedText"]
    return json_reply({name: [reply[name] for reply in replies] for name in names})


@router.get("/languages")
async def languages(request: Request) -> list[Language]:
    """Lists the languages, and what each can be translated into."""
    pairs = service_of(request).pairs.listed
    codes = list(dict.fromkeys(pair.codes for pair in pairs))
    return [
        Language(
            code=code.lower(),
            name=name,
            targets=[target.lower() for source, target in codes if source == code],
        )
        for code, name in dict(item for pair in pairs for item in pair.names.items()).items()
    ]


@router.post("/detect", **described(DetectRequest, list[Detection]))
async def detect(request: Request) -> Response:
    """Ranks the source languages that are served, by their models' confidence in the text."""
    service, asked = service_of(request), await read(request, DetectRequest)
    service.limits.check_texts([asked.q])
    with service.scheduler.admit([]):
        guesses = await guess_source(service.scheduler, service.pairs.listed, asked.q)
    return json_reply([_detection(*guess) for guess in guesses])


@router.post("/translate_file", **described(FileRequest, FileReply))
async def translate_file(request: Request) -> Response:
    """Translates a document, and gives the URL from which to fetch it."""
    service = service_of(request)
    async with read_upload(request) as asked:
        search = service.search(service.pairs.only(asked.source, asked.target, asked.model))
        file = await while_connected(request, service.documents.translate(search, asked))
    token = await asyncio.to_thread(service.downloads.put, file.content)
    url = f"{request.base_url}download_file/{token}/{quote(file.name, safe='')}"
    return json_reply(FileReply(translatedFileUrl=url, warnings=file.warnings))


@router.get("/download_file/{token}/{name}", response_class=Response)
def download_file(request: Request, token: str, name: str) -> Response:
    """Gives a translated document. Its URL can't be guessed, and needs no key."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "X-Content-Type-Options": "nosniff",  # an uploaded page must never run as one of ours
        "Cache-Control": "no-store",
    }
    content = service_of(request).downloads.get(token)
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.post("/suggest", **described(SuggestRequest, dict[str, bool]))
async def suggest(request: Request) -> Response:
    """Adds a correction to the memory, if the server allows that. It counts from now on."""
    service, asked = service_of(request), await read(request, SuggestRequest)
    service.limits.check_texts([asked.q, asked.s])
    pair = service.pairs.only(asked.source, asked.target, asked.model)
    if pair.memory is None or not pair.takes_corrections:
        raise Forbidden("This server takes no corrections for these languages.")
    await pair.memory.add(Entry(asked.q, asked.s))
    return json_reply({"success": True})


@router.get("/frontend/settings")
async def frontend_settings(request: Request) -> dict[str, Any]:
    """Gives the server's limits, and the language pair of each model."""
    service = service_of(request)
    pairs = [
        {
            "model": pair.model.name,
            "source": _side(pair, 0),
            "target": _side(pair, 1),
            "suggestions": pair.takes_corrections,
        }
        for pair in service.pairs.listed
    ]
    return {
        "charLimit": service.limits.max_characters,
        "uploadLimit": service.limits.upload_bytes,
        "keyRequired": service.access.key is not None,
        "suggestions": any(pair["suggestions"] for pair in pairs),
        "filesTranslation": True,
        "supportedFilesFormat": [f".{extension}" for extension in EXTENSIONS],
        "language": {side: pairs[0][side] for side in ("source", "target")},
        "pairs": pairs,
    }


def _side(pair: Pair, index: int) -> dict[str, str]:
    """`tag` is empty if the language is not known, or has only a name."""
    code, language = pair.codes[index], pair.direction[index]
    return {"code": code, "name": pair.names[code], "tag": language if is_tag(language) else ""}


async def _pair_for(
    service: Service, asked: TranslateRequest, texts: list[str]
) -> tuple[Pair, Detection | None]:
    """The source is detected only if there is a choice."""
    languages = asked.source, asked.target, asked.model
    if (
        asked.source == AUTO
        and asked.target
        and (pairs := service.pairs.candidates(*languages))[1:]
    ):
        with service.scheduler.admit([]):
            best, *_ = await guess_source(service.scheduler, pairs, " ".join(texts))
        return best.pair, _detection(*best)
    return service.pairs.only(*languages), None


def _reply(
    asked: TranslateRequest, pair: Pair, detection: Detection | None, result: Translation
) -> dict[str, Any]:
    reply = TranslateReply.of(result, translatedText=result.text)
    if asked.source == AUTO:
        reply.detectedLanguage = detection or _detection(pair, reply.confidence)
    if asked.alternatives:
        others = dict.fromkeys(each.text for each in result.alternatives)
        reply.alternatives = [text for text in others if text != result.text]
    return reply.model_dump(exclude_unset=True)


def _detection(pair: Pair, confidence: float) -> Detection:
    return Detection(confidence=round(100 * confidence), language=pair.codes.source.lower())
