"""A transcript with known answers, for the validator. It is made up, so no fault of the service can spoil it."""

_OPERATIONS = """\
## POST /polls/{id}/ballots
Cast a ballot. A voter votes once, and only while the poll is open. Names are trimmed.
## GET /polls/{id}
Read a poll. `votes` is the number of ballots.
## POST /polls/{id}/close
Close a poll."""
_BALLOT = 'POST /polls/{id}/ballots {"path":{"id":7},"body":{"voter":"%s"}}'
_READ = 'GET /polls/{id} {"path":{"id":7}}'
# The step in prose, its exchange, and whether the service is wrong there.
_STEPS = (
    ("Ada votes. Expected (success): It is accepted.", _BALLOT % " Ada" + ' -> 201 {"voter":"Ada"}', False),
    ("Read the poll. Expected (success): It has 1 vote.", _READ + ' -> 200 {"open":true,"votes":2}', True),
    ("Ada votes again. Expected (a refusal): She has voted.", _BALLOT % "Ada" + ' -> 409 {"error":"voted"}', False),
    ("Close the poll. Expected (success): It is closed.", 'POST /polls/{id}/close {"path":{"id":7}} -> 204', False),
    ("Bo votes. Expected (a refusal): The poll is closed.", _BALLOT % "Bo" + ' -> 201 {"voter":"Bo"}', True),
    ("Read a poll that is not there. Expected (a refusal): 404.", _READ.replace("7", "9") + " -> 500", True),
)
QUESTION = {
    "service": "Polls.",
    "operation": _OPERATIONS,
    "plan": "Ballots are counted once, and only while a poll is open",
    "so_far": 'set-up: POST /polls {} -> 201 {"id":7,"open":true,"votes":0}',
    "step": [f"step{number}: {prose}" for number, (prose, _, _) in enumerate(_STEPS, 1)],
    "exchange": [f"step{number}: {exchange}" for number, (_, exchange, _) in enumerate(_STEPS, 1)],
}
CASES = len(_STEPS)
PASS_MARK = CASES - 1


def score(blamed: set[int]) -> int:
    """How many steps were judged rightly, given those at which the service was found wrong."""
    return sum((number in blamed) == wrong for number, (_, _, wrong) in enumerate(_STEPS, 1))
