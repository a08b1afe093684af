"""An agent with no model, which plays the directives in its prompt. See `script`."""

from agents.contract import (
    Account,
    Capabilities,
    Connection,
    Driver,
    Host,
    Mode,
    ModeSupport,
    TurnRequest,
)
from agents.drivers.demo.player import Player


class DemoDriver(Driver):
    id = "demo"
    label = "Demo (scripted)"
    capabilities = Capabilities(
        modes=(
            ModeSupport(Mode.AUTO, "Plays its script."),
            ModeSupport(Mode.ASK, "Asks before each step."),
            ModeSupport(Mode.PLAN, "Only plays its text.", network=False),
        ),
        scripted=True,
        steering=True,
        one_shots=True,
    )

    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        await Player(request, host).play()

    def check_connection(self, account: Account) -> Connection:
        return Connection(True, "Follows a script. It uses no model and costs nothing.")
