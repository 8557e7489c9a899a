"""The requests and replies, as the OpenAPI description shows them."""

from typing import Annotated, Any, Literal, Self

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from seqloom.modeling.text.memory_lookup import Match
from seqloom.modeling.text.results import Translation, TranslationWarning

from .limits import MAX_ALTERNATIVES, MAX_BEAMS
from .pairs import AUTO

Name = Annotated[str, Field(max_length=200)]
Source = Annotated[Name, AfterValidator(lambda name: AUTO if name.lower() == AUTO else name)]
Text = Annotated[str, Field(pattern=r"\S")]


class KeyedRequest(BaseModel):
    api_key: str | None = Field(None, description="If the server has a key. Or a bearer token.")


class PairRequest(KeyedRequest):
    source: Source | None = Field(None, description="A language's code, or `auto`.")
    target: Name | None = Field(None, description="A language's code, as `/languages` lists it.")
    model: Name | None = Field(None, description="A model's name, to choose among several.")


class TranslateRequest(PairRequest):
    q: str | list[str] = Field(description="A text, or in JSON a list of texts.")
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES, description="At most so many others.")


class DetectRequest(KeyedRequest):
    q: Text = Field(description="The text.")


class SuggestRequest(PairRequest):
    q: Text = Field(description="The source text.")
    s: Text = Field(description="Its right translation.")


class FileRequest(PairRequest):
    file: UploadFile = Field(description="The document. Its extension tells its format.")
    format: Name | None = Field(None, description="In place of the extension: `text`, `po`, ...")
    encoding: Name | None = Field(None, description="Of a text file, if it is not UTF-8.")
    join_lines: bool = Field(False, description="In plain text, join each paragraph's lines.")
    mark_all: bool = Field(False, description="In a catalogue, mark all new messages as fuzzy.")
    retranslate_fuzzy: bool = Field(False, description="Translate fuzzy messages again.")


class SplitRequest(PairRequest):
    q: str = Field(description="The text.")


class AttentionRequest(PairRequest):
    q: Text = Field(description="A sentence.")
    translation: Text = Field(description="Its translation.")


class GenerateParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")
    num_beams: int | None = Field(None, ge=1, le=MAX_BEAMS, description="1 is greedy search.")


class InferenceParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")
    src_lang: Source | None = Field(default=None, description="The source language.")
    tgt_lang: Name | None = Field(default=None, description="The target language.")
    generate_parameters: GenerateParameters | None = None
    truncation: str | bool | None = Field(default=None, description="No effect: no text is cut.")
    clean_up_tokenization_spaces: bool | None = Field(default=None, description="No effect.")


class InferenceRequest(KeyedRequest):
    inputs: str | list[str] = Field(description="A text, or a list of texts.")
    parameters: InferenceParameters | None = None


class Assessment(BaseModel):
    confidence: float = Field(description="From 0 to 1.")
    doubtful: bool = Field(description="It has a warning, or a low confidence.")
    warnings: list[TranslationWarning]
    origin: str = Field(description="`memory` for an approved translation, or else `model`.")
    match: Match | None = Field(description="The memory's nearest pair.")

    @classmethod
    def of(cls, result: Translation, **others: Any) -> Self:
        return cls(
            # The last digits of a score depend on the other sentences in its batch.
            confidence=round(result.confidence or 0.0, 3),
            doubtful=result.doubtful,
            warnings=list(result.warnings),
            origin=result.origin,
            match=result.match,
            **others,
        )


class Detection(BaseModel):
    confidence: float = Field(description="From 0 to 100.")
    language: str


class TranslateReply(Assessment):
    """If `q` is a list, each field is a list too, with an item for each text."""

    translatedText: str
    detectedLanguage: Detection | None = Field(None, description="If `source` is `auto`.")
    alternatives: list[str] | None = Field(None, description="If any were asked for.")


class InferenceReply(Assessment):
    translation_text: str


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


class FileReply(BaseModel):
    translatedFileUrl: str
    warnings: list[str]


class Piece(BaseModel):
    kind: Literal["sentence", "gap", "kept"] = Field(
        description="A sentence to translate, the space between two, or text that stays."
    )
    text: str


class Error(BaseModel):
    error: str
