"""Keeping a user logged in, and knowing when that has failed.

A 401 alone proves nothing, because some services answer it to a valid user for what is forbidden. So a *witness*
decides: a read that worked for this user before, and that an anonymous caller is refused.
"""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic

from restwright.runner.budget import Purpose, Stop
from restwright.runner.logins import Grant, LoginFailed
from restwright.runner.users import Account
from restwright.runner.wire import Answer, Call
from restwright.spec.model import SAFE_METHODS

Deliver = Callable[[str, Call, Purpose], Awaitable[Answer]]
_WITNESSES_ASKED = 4
_RELAPSES = 3
_FUTILE_SECONDS = 30


class Standing:
    def __init__(self, account: Account, base_url: str, deliver: Deliver) -> None:
        self.account, self._base_url, self._deliver = account, base_url, deliver
        self.reads: dict[str, Call] = {}  # the latest that worked, for each operation; without credentials
        self._is_public: dict[str, bool] = {}
        self._worked: set[str] = set()
        self._refused: dict[str, int] = {}  # operations that never worked, and that logging in again did not help
        self._relapses: list[str] = []
        self._accepted = False
        self._futile_until = 0.0
        self._lost: Stop | None = None
        self._logging_in = asyncio.Lock()

    async def send(self, operation: str, call: Call, purpose: Purpose) -> Answer:
        if self._lost and purpose == "clean":
            return await self._signed(operation, call, purpose)
        await self.be_logged_in(purpose)
        grant = self.account.grant
        answer = await self._signed(operation, call, purpose)
        if self._is_refusal(answer) and operation not in self._refused:
            answer = await self._recover(operation, call, answer, grant, purpose)
        if answer.ok:
            self._note_success(operation, call, answer)
        return answer

    async def be_logged_in(self, purpose: Purpose) -> None:
        if self._lost:
            raise self._lost
        grant = self.account.grant
        if self.account.login and (grant is None or monotonic() >= grant.renew_at):
            await self._renew(grant, purpose)

    async def confirm(self, others_reads: dict[str, Call]) -> None:
        """Stop the run if the credentials have plainly never been accepted."""
        await self.be_logged_in("explore")
        if not self._refused or self._accepted:
            return
        for operation in [name for name in others_reads if "{" not in name and name not in self._worked][:2]:
            await self.send(operation, others_reads[operation], "explore")
        if await self._ask_witnesses("explore"):
            return
        shut_out = len(self._refused) >= len(self._worked) or (_writes(self._refused) and not _writes(self._worked))
        if not self._worked or (len(self._refused) > 1 and shut_out):
            raise self._lose(
                f"The service does not accept the credentials of {self.account.name}: {self._refusals()}, "
                "and nothing that needs a login was seen to work. Check them, and where they are sent."
            )

    def doubt(self) -> str:
        """What is to be said if nothing has shown that the credentials are right."""
        if self._lost or self._accepted or not self._refused or _writes(self._worked):
            return ""
        return f"whether the credentials of {self.account.name} are right ({self._refusals()})"

    def _refusals(self) -> str:
        operation, status = next(iter(self._refused.items()))
        more = len(self._refused) - 1
        return f"{operation}{f' and {more} more' if more else ''} answered {status}"

    async def _recover(
        self, operation: str, call: Call, answer: Answer, used: Grant | None, purpose: Purpose
    ) -> Answer:
        valid = await self._ask_witnesses(purpose)
        renewed = self.account.grant is not used  # by another worker
        if renewed or (self.account.login and not valid and (valid is False or monotonic() > self._futile_until)):
            await self._renew(used, purpose)
            if not self._is_refusal(answer := await self._signed(operation, call, purpose)):
                return answer
            self._futile_until = monotonic() + _FUTILE_SECONDS
            if valid is False:
                await self._renew(self.account.grant, purpose)  # other workers may have used up a short-lived token
                valid = await self._ask_witnesses(purpose)
        if valid is False or (valid is None and self._has_relapsed(operation)):
            remedy = "Logging in again did not help." if self.account.login else "Fixed credentials cannot be renewed."
            raise self._lose(
                f"The login of {self.account.name} was lost: requests that worked now answer {answer.status}. {remedy}"
            )
        if operation not in self._worked:
            self._refused[operation] = answer.status
        return answer

    def _has_relapsed(self, operation: str) -> bool:
        """Without a witness: whether operations that worked, and that name no record, keep being refused."""
        if operation in self._worked and "{" not in operation:
            self._relapses.append(operation)
        creations = sum("{" not in name for name in _writes(self._worked))
        return len(self._relapses) >= _RELAPSES and len(set(self._relapses)) >= min(creations, 2)

    async def _ask_witnesses(self, purpose: Purpose) -> bool | None:
        """Whether the credentials are valid now; None if no witness can say."""
        candidates = [name for name in self.reads if not self._is_public.get(name)]
        candidates.sort(key=lambda name: ("{" in name, name not in self._is_public))
        valid = None
        for operation in candidates[:_WITNESSES_ASKED]:
            if (call := self.reads.get(operation)) is None:
                continue
            if operation not in self._is_public:
                self._is_public[operation] = (await self._deliver(operation, call, purpose)).ok
            if self._is_public[operation]:
                continue
            answer = await self._signed(operation, call, purpose)
            if answer.ok:
                self._accepted = True
                return True
            if not self._is_refusal(answer):
                self.reads.pop(operation, None)
            elif "{" in operation:  # the record may just have gone out of reach, so others are asked too
                valid = False
            else:
                return False
        return valid

    def _note_success(self, operation: str, call: Call, answer: Answer) -> None:
        self._worked.add(operation)
        self._refused.pop(operation, None)
        self._futile_until = 0.0
        if call.method not in SAFE_METHODS or operation in self._relapses:
            self._relapses.clear()
        if call.method == "GET" and not answer.error:
            self.reads[operation] = call

    def forget_reads_under(self, url: str) -> None:
        """A record was deleted, so reading it is no witness any more."""
        gone = url.partition("?")[0].rstrip("/") + "/"
        for operation in [name for name in self.reads if "{" in name]:
            if f"{self.reads[operation].url.partition('?')[0]}/".startswith(gone):
                del self.reads[operation]

    async def _renew(self, spent: Grant | None, purpose: Purpose) -> None:
        async with self._logging_in:
            if self._lost:
                raise self._lost
            if self.account.grant is not spent:
                return
            name = f"login of {self.account.name}"
            try:
                await self.account.log_in(self._base_url, lambda call: self._deliver(name, call, purpose))
            except LoginFailed as failure:
                raise self._lose(
                    f"{self.account.name} could not log in{' again' if spent else ''}: {failure}"
                ) from None

    def _signed(self, operation: str, call: Call, purpose: Purpose) -> Awaitable[Answer]:
        return self._deliver(operation, self.account.credentials.sign(call), purpose)

    def _is_refusal(self, answer: Answer) -> bool:
        return answer.status in self.account.user.logged_out

    def _lose(self, detail: str) -> Stop:
        self._lost = self._lost or Stop("login_lost", detail)
        return self._lost


def _writes(operations: set[str] | dict[str, int]) -> list[str]:
    return [name for name in operations if name.partition(" ")[0] not in SAFE_METHODS]
