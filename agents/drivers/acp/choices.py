"""The models, reasoning levels and modes that a session offers."""

from acp.connection import Connection

from agents.contract import Mode, ModelChoice, TurnRequest
from agents.drivers.acp.process import Json
from agents.events import FailureKind, TurnFailed


def models(session: Json) -> tuple[ModelChoice, ...]:
    levels, picker = tuple(_values(_picker(session, "thought_level"))), _picker(session, "model")
    return tuple(
        ModelChoice(value, name, levels, is_default=value == picker["currentValue"])
        for value, name in _values(picker).items()
    )


async def apply(
    connection: Connection, session_id: str, session: Json, request: TurnRequest
) -> None:
    async def choose(category: str, value: str) -> None:
        picker = _picker(session, category)
        if value in _values(picker) and value != picker["currentValue"]:
            params = {"sessionId": session_id, "configId": picker["id"], "value": value}
            answer = await connection.send_request("session/set_config_option", params)
            # Another model may offer other reasoning levels and modes.
            session["configOptions"] = (answer or {}).get("configOptions") or session[
                "configOptions"
            ]

    await choose("model", request.model)
    await choose("thought_level", request.reasoning)
    if picker := _picker(session, "mode"):
        await choose(
            "mode", _mode_among(list(_values(picker)), picker["currentValue"], request.mode)
        )
        return
    modes = session.get("modes") or {}
    current = modes.get("currentModeId", "")
    wanted = _mode_among(
        [each["id"] for each in modes.get("availableModes", ())], current, request.mode
    )
    if wanted != current:
        await connection.send_request(
            "session/set_mode", {"sessionId": session_id, "modeId": wanted}
        )


def _mode_among(offered: list[str], current: str, mode: Mode) -> str:
    if mode is not Mode.PLAN:
        return next((each for each in (current, *offered) if each != "plan"), current)
    if "plan" not in offered:
        raise TurnFailed(FailureKind.OTHER, "This agent has no plan mode. Choose another mode.")
    return "plan"


def _picker(session: Json, category: str) -> Json:
    options = session.get("configOptions") or ()
    return next((each for each in options if each.get("category") == category), {})


def _values(picker: Json) -> dict[str, str]:
    flat = (each for entry in picker.get("options", ()) for each in entry.get("options", [entry]))
    return {each["value"]: each["name"] for each in flat}
