"""Optional numbers that turn out to be some record's key, as in `"manager": 7`.

A baseline cannot keep an episode that rests on one, so its exploration stops sending them.
"""

from collections import defaultdict
from dataclasses import replace

from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place
from restwright.explorer.records import Move
from restwright.readers.refusals import misses_a_record
from restwright.spec import Operation


class BareKeys:
    def __init__(self) -> None:
        self._places: defaultdict[Operation, set[Place]] = defaultdict(set)

    def learn(self, form: Form, refused: Move) -> None:
        said = refused.outcome.exchange.text if refused.outcome.exchange else ""
        for field in form.data if misses_a_record(said) else ():
            if not field.required and field.name in said and type(refused.body.get(field.name)) is int:
                self._places[form.operation].add(field.place)

    def left_out_of(self, intent: Intent) -> Intent:
        bare = self._places.get(intent.operation)
        if not bare:
            return intent
        values = {place: value for place, value in intent.values.items() if place not in bare}
        return replace(intent, values=values, usual=tuple(field for field in intent.usual if field.place not in bare))
