"""Keeping a user logged in, and knowing when that has failed.

A 401 alone proves nothing, because some services answer it to a valid user for what is forbidden. So a *witness*
decides: a read that worked for this user before, and that an anonymous caller is refused.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from time import monotonic

from restwright.runner.addresses import ReadsByAddress
from restwright.runner.budget import Purpose, Stop
from restwright.runner.logins import Grant, LoginFailed
from restwright.runner.users import Account
from restwright.runner.wire import RawRequest, RawResponse
from restwright.spec.model import SAFE_METHODS

Deliver = Callable[[RawRequest, Purpose], Awaitable[RawResponse]]
_WITNESSES_ASKED = 4
_WITNESSES_SOUGHT = 20  # before a user is said never to have been accepted
_RELAPSES = 3
_ODD_RELAPSES = 30  # of requests with other headers than those that worked, which may be the cause
_FUTILE_SECONDS = 30


class LoginKeeper:
    def __init__(self, account: Account, base_url: str, deliver: Deliver) -> None:
        self.account = account
        self.reads: dict[str, RawRequest] = {}  # the latest that worked, for each operation; without credentials
        self._addresses = ReadsByAddress()
        self._base_url = base_url
        self._deliver = deliver
        self._is_public: dict[str, bool] = {}
        self._worked: dict[str, dict[str, str]] = {}  # operations, with the headers of their first success
        self._refused: dict[str, int] = {}  # operations that never worked, and that logging in again did not help
        self._forbidden: dict[str, int] = {}  # those that never worked, and answer 403 or lead to a login page
        self._relapses: list[RawRequest] = []
        self._accepted = False
        self._futile_until = 0.0
        self._lost: Stop | None = None
        self._logging_in = asyncio.Lock()

    async def send(self, request: RawRequest, purpose: Purpose) -> RawResponse:
        if self._lost and purpose == "clean":
            return await self._signed(request, purpose)
        await self.be_logged_in(purpose)
        grant = self.account.grant
        response = await self._signed(request, purpose)
        if self._is_refusal(response) and request.operation not in self._refused:
            response = await self._recover(request, response, grant, purpose)
        if response.ok:
            self._note_success(request, response)
        elif _is_forbidden(request, response) and request.operation not in self._worked:
            self._forbidden[request.operation] = response.status
        return response

    async def be_logged_in(self, purpose: Purpose) -> None:
        if self._lost:
            raise self._lost
        grant = self.account.grant
        if self.account.login and (grant is None or monotonic() >= grant.renew_at):
            await self._renew(grant, purpose)

    async def confirm(self, others_reads: dict[str, RawRequest], is_first: bool) -> None:
        """Stop the run if the credentials have plainly never been accepted."""
        await self.be_logged_in("explore")
        if is_first and self._is_mostly_forbidden():
            await self._ask_witnesses("explore", _WITNESSES_SOUGHT)  # now, while there is budget for it
        if not self._refused or self._accepted:
            return
        untried = [operation for operation in others_reads if "{" not in operation and operation not in self._worked]
        for operation in untried[:2]:
            await self.send(others_reads[operation], "explore")
        if await self._ask_witnesses("explore", _WITNESSES_SOUGHT):
            return
        no_write_worked = _writes(self._refused) and not _writes(self._worked)
        is_shut_out = len(self._refused) >= len(self._worked) or no_write_worked
        if not self._worked or (len(self._refused) > 1 and is_shut_out):
            raise self._never_accepted(self._refused)

    async def confirm_admitted(self) -> None:
        """The same for a service that says 403. That can have other causes, so it is judged only at the end."""
        if self._is_mostly_forbidden() and not await self._ask_witnesses("prove", _WITNESSES_SOUGHT):
            raise self._never_accepted(self._forbidden)

    def doubt(self) -> str:
        """What is to be said if nothing has shown that the credentials are right."""
        if self._lost or self._accepted or not self._refused or _writes(self._worked):
            return ""
        return f"whether the credentials of {self.account.name} are right ({_summary(self._refused)})"

    def forget_reads_under(self, address: str) -> None:
        """A record was deleted, so reading it is no witness any more."""
        for operation in self._addresses.take_under(address):
            if operation in self.reads and self.reads[operation].is_under(address):
                del self.reads[operation]

    def _is_mostly_forbidden(self) -> bool:
        if self._accepted or len(self._forbidden) < 2:
            return False
        if _writes(self._worked):  # a sign-up or a login works for anyone
            return len(self._forbidden) >= 3 * len(self._worked)
        return len(self._forbidden) >= len(self._worked) or bool(_writes(self._forbidden))

    def _never_accepted(self, refusals: dict[str, int]) -> Stop:
        return self._lose(
            f"The service does not accept the credentials of {self.account.name}: {_summary(refusals)}, "
            "and nothing that needs a login was seen to work. Check them, and where they are sent."
        )

    async def _recover(
        self, request: RawRequest, response: RawResponse, used: Grant | None, purpose: Purpose
    ) -> RawResponse:
        valid = await self._ask_witnesses(purpose)
        if not valid and self.account.try_offered_cookies():
            response = await self._signed(request, purpose)
            if not self._is_refusal(response):
                self.account.rotates_cookies = True
                return response
        was_renewed = self.account.grant is not used  # by another worker
        may_have_expired = valid is False or (valid is None and monotonic() > self._futile_until)
        if was_renewed or (self.account.login and may_have_expired):
            await self._renew(used, purpose)
            response = await self._signed(request, purpose)
            if not self._is_refusal(response):
                return response
            self._futile_until = monotonic() + _FUTILE_SECONDS
            if valid is False:
                await self._renew(self.account.grant, purpose)  # other workers may have used up a short-lived token
                valid = await self._ask_witnesses(purpose)
        if valid is False or (valid is None and self._has_relapsed(request)):
            remedy = "Logging in again did not help." if self.account.login else "Fixed credentials cannot be renewed."
            story = f"requests that worked now answer {response.status}"
            raise self._lose(f"The login of {self.account.name} was lost: {story}. {remedy}")
        if request.operation not in self._worked:
            self._refused[request.operation] = response.status
        return response

    def _has_relapsed(self, request: RawRequest) -> bool:
        """Without a witness: whether operations that worked, and that name no record, keep being refused."""
        if request.operation in self._worked and "{" not in request.operation:
            self._relapses.append(request)
        plain = sum(relapse.headers == self._worked[relapse.operation] for relapse in self._relapses)
        creations = sum("{" not in operation for operation in _writes(self._worked))
        is_widespread = len({relapse.operation for relapse in self._relapses}) >= min(creations, 2)
        return is_widespread and (plain >= _RELAPSES or len(self._relapses) >= _ODD_RELAPSES)

    async def _ask_witnesses(self, purpose: Purpose, most: int = _WITNESSES_ASKED) -> bool | None:
        """Whether the credentials are valid now; None if no witness can say."""
        candidates = [read for operation, read in self.reads.items() if not self._is_public.get(operation)]
        candidates.sort(key=lambda read: ("{" in read.operation, read.operation not in self._is_public))
        valid = None
        for read in candidates[:most]:
            operation = read.operation
            if operation not in self._is_public:
                self._is_public[operation] = (await self._deliver(read, purpose)).ok
            if self._is_public[operation]:
                continue
            response = await self._signed(read, purpose)
            if response.ok:
                self._accepted = True
                return True
            if not self._is_refusal(response):
                self.reads.pop(operation, None)
            elif "{" in operation:  # the record may just have gone out of reach, so others are asked too
                valid = False
            else:
                return False
        return valid

    def _note_success(self, request: RawRequest, response: RawResponse) -> None:
        operation = request.operation
        self._worked.setdefault(operation, request.headers)
        self._refused.pop(operation, None)
        self._forbidden.pop(operation, None)
        self._futile_until = 0.0
        if request.method not in SAFE_METHODS or any(relapse.operation == operation for relapse in self._relapses):
            self._relapses.clear()
        if request.method == "GET" and not response.error:
            self.reads[operation] = request
            if "{" in operation:
                self._addresses.add(request)

    async def _renew(self, spent: Grant | None, purpose: Purpose) -> None:
        name = self.account.name

        def send(request: RawRequest) -> Awaitable[RawResponse]:
            return self._deliver(replace(request, operation=f"login of {name}"), purpose)

        async with self._logging_in:
            if self._lost:
                raise self._lost
            if self.account.grant is not spent:
                return
            try:
                await self.account.log_in(self._base_url, send)
            except LoginFailed as failure:
                raise self._lose(f"{name} could not log in{' again' if spent else ''}: {failure}") from None

    async def _signed(self, request: RawRequest, purpose: Purpose) -> RawResponse:
        response = await self._deliver(self.account.sign(request), purpose)
        if response.cookies and not self._is_refusal(response):
            self.account.note_cookies(response)
        return response

    def _is_refusal(self, response: RawResponse) -> bool:
        return response.status in self.account.user.logged_out

    def _lose(self, detail: str) -> Stop:
        self._lost = self._lost or Stop("login_lost", detail)
        return self._lost


def _is_forbidden(request: RawRequest, response: RawResponse) -> bool:
    """A 303 to a write is often its success."""
    return response.status in (302, 403) or (response.status == 303 and request.method == "GET")


def _summary(refusals: dict[str, int]) -> str:
    operation, status = next(iter(refusals.items()))
    more = f" and {len(refusals) - 1} more" if len(refusals) > 1 else ""
    return f"{operation}{more} answered {status}"


def _writes(operations: Iterable[str]) -> list[str]:
    return [operation for operation in operations if operation.partition(" ")[0] not in SAFE_METHODS]
