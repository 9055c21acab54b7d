"""Turns errors into replies, each with a `detail` and a stable `code`."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from rootwise.errors import Code, InputError, ModelError, NotFoundError, RootwiseError
from rootwise.text.safety import storable

# Their clients show an error only if it has the shape of OpenAI's.
_OPENAI_ROUTES = ("/v1/chat/completions", "/v1/models")
_STATUS_BY_CLASS = {InputError: 422, NotFoundError: 404, ModelError: 502}
_CODE_BY_STATUS: dict[int, Code] = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    413: "too_large",
    503: "store_error",
}


def problem(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own reply echoes the input, which may be private or impossible to encode.
        causes = [f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}" for cause in error.errors()[:3]]
        if request.method == "POST" and "json" not in request.headers.get("content-type", "json"):
            causes.append("A JSON body needs the header Content-Type: application/json")
        error = InputError("; ".join(causes))
    if isinstance(error, HTTPException):
        code = _CODE_BY_STATUS.get(error.status_code, "invalid_input")
        return JSONResponse(_body(request, error.detail, code), error.status_code, error.headers)
    assert isinstance(error, RootwiseError)
    status = next((status for kind, status in _STATUS_BY_CLASS.items() if isinstance(error, kind)), 503)
    speakers = {"speakers": error.speakers} if error.speakers else {}
    return JSONResponse(_body(request, storable(str(error)), error.code) | speakers, status)


def _body(request: Request, detail: str, code: Code) -> dict[str, object]:
    if request.scope["path"] in _OPENAI_ROUTES:
        return {"error": {"message": detail, "type": "rootwise_error", "code": code}}
    return {"detail": detail, "code": code}
