"""Versions of contracts, partners and policies. None of them is one company's alone."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

from lastro.core.errors import NotFoundError, RefusedError
from lastro.evidence.contract_terms import changed_accounts, terms_of
from lastro.evidence.scoped.reader import Reader, Row
from lastro.pipeline.contract_files import table_behind
from lastro.registry.timeline import DraftRefusedError, after_approving
from lastro.registry.versions import Revocation, Version, stored_registry

Kind = Literal["contracts", "partners", "policies"]
State = Literal["draft", "in_force", "upcoming", "ended", "replaced", "revoked", "discarded"]


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes


class Registry:
    """As it is now, which may be ahead of the publication."""

    def __init__(self, reader: Reader) -> None:
        self._workspace, self._actor = reader.whole().workspace, reader.asker.actor
        self._today = self._workspace.today()
        with self._workspace.database.read() as connection:
            self._registered = stored_registry(connection)
        self.stored: dict[Kind, list[Version[Any]]] = {
            kind: self._registered.of(kind) for kind in get_args(Kind)
        }
        self._revocations = {
            (each.kind, each.version_id): each
            for each in self._registered.revocations
            if each.status != "discarded"
        }
        self._histories: dict[tuple[Kind, str], list[Version[Any]]] = defaultdict(list)
        for kind, versions in self.stored.items():
            for version in versions:
                self._histories[kind, version.terms.id].append(version)
        # An approved name comes before a draft's.
        partners = sorted(self.stored["partners"], key=lambda v: v.status == "approved")
        self.names = {v.terms.id: v.terms.name for v in partners if v.status != "discarded"}

    def find(self, version_id: str, kind: Kind | None = None) -> tuple[Kind, Version[Any]]:
        """Where a contract and a partner share the id, it is the contract unless `kind` says."""
        for each in [kind] if kind else self.stored:
            for version in self.stored[each]:
                if version.id == version_id:
                    return each, version
        raise NotFoundError(f"the registry has no version {version_id}")

    def has(self, kind: Kind, subject: str) -> bool:
        return any(version.status != "discarded" for version in self._histories[kind, subject])

    def versions(self, kind: Kind) -> list[Row]:
        """By id, and the newest of each first."""
        ordered = sorted(self.stored[kind], key=lambda v: (v.terms.id, -v.number))
        return [self.row(kind, version) for version in ordered]

    def waiting(self) -> list[Row]:
        """Changed accounts first, and partners before the contracts that need them."""
        kinds: tuple[Kind, ...] = ("partners", "contracts", "policies")
        drafts = [self.row(k, v) for k in kinds for v in self.stored[k] if v.status == "draft"]
        drafts += [self._request(r) for r in self._revocations.values() if r.status == "draft"]
        return sorted(drafts, key=lambda draft: not draft["account_changes"])

    def version(self, version_id: str, kind: Kind | None = None) -> Row:
        kind, version = self.find(version_id, kind)
        history = [self.row(kind, v) for v in reversed(self._histories[kind, version.terms.id])]
        return self.row(kind, version) | {"history": history} | self._on_approval(kind, version)

    def row(self, kind: Kind, version: Version[Any]) -> Row:
        terms, earlier = terms_of(version.terms), self._followed(kind, version)
        is_draft = version.status == "draft"
        revocation = self._revocations.get((kind, version.id))
        same = ("author", "drafted_at", "approver", "approved_at", "source_file", "source_hash")
        return {
            "id": version.id,
            "kind": kind,
            "subject": version.terms.id,
            "state": self._state(kind, version),
            "valid_from": terms.get("valid_from"),
            "valid_to": version.ends_on or terms.get("valid_to"),
            **{name: getattr(version, name) for name in same},
            "follows": earlier and earlier.id,
            "needs_another_approver": is_draft and self._is_own(version.author),
            "revocation": revocation and self._revocation(revocation),
            "account_changes": changed_accounts(terms_of(earlier.terms), terms) if earlier else [],
            "terms": terms,
        }

    def sources(self, version_id: str, kind: Kind | None = None) -> list[Source]:
        """Its TOML, and then the table that it was read from, if any. Each still has its hash."""
        _, version = self.find(version_id, kind)
        toml = self._checked(version.source_file, version.source_hash)
        with self._workspace.database.read() as connection:
            table = table_behind(connection, toml.content)
        return [toml, self._checked(*table)] if table else [toml]

    def _is_own(self, author: str) -> bool:
        return self._workspace.settings.four_eyes and self._actor.is_named(author)

    def _revocation(self, asked: Revocation) -> Row:
        same = ("id", "reason", "author", "drafted_at", "approver", "approved_at")
        is_waiting = asked.status == "draft"
        return {name: getattr(asked, name) for name in same} | {
            "state": asked.status,
            "needs_another_approver": is_waiting and self._is_own(asked.author),
        }

    def _request(self, asked: Revocation) -> Row:
        """A revocation among the drafts: the row of the version that it `revokes`, as its own."""
        version = self.row(*self.find(asked.version_id, asked.kind))
        revokes = {"id": asked.version_id, "kind": asked.kind}
        version |= {"follows": None, "account_changes": []}
        return version | self._revocation(asked) | {"kind": "revocations", "revokes": revokes}

    def _checked(self, place: str, sha256: str) -> Source:
        content = self._workspace.files.get(place)
        if content is not None and hashlib.sha256(content).hexdigest() == sha256:
            return Source(place.partition("_")[2], content)
        raise RefusedError(f"{place} is gone or was altered: restore it from a backup")

    def _state(self, kind: Kind, version: Version[Any]) -> State:
        if version.status in ("draft", "discarded", "revoked"):
            return cast(State, version.status)
        later = self._histories[kind, version.terms.id][version.number :]
        is_replaced = kind != "contracts" and any(v.status == "approved" for v in later)
        if is_replaced or version.status == "corrected":
            return "replaced"
        first = getattr(version.terms, "valid_from", None)
        last = version.ends_on or getattr(version.terms, "valid_to", None)
        if first and first > self._today:
            return "upcoming"
        return "ended" if last and last < self._today else "in_force"

    def _followed(self, kind: Kind, version: Version[Any]) -> Version[Any] | None:
        """The version that it corrects, or else the one that stands before it."""
        gone = ("discarded", "revoked")
        history = [v for v in self._histories[kind, version.terms.id] if v.status not in gone]
        older = [v for v in history if v.number < version.number]
        if kind != "contracts":
            return next((v for v in reversed(older) if v.status == "approved"), None)
        start = version.terms.valid_from
        if version.terms.corrects:
            found = [v for v in older if v.terms.valid_from == start]
        else:
            found = [v for v in history if v.terms.valid_from < start]
        # A draft is judged against what counts, so that another draft cannot hide a change.
        return max(
            found, key=lambda v: (v.status != "draft", v.terms.valid_from, v.number), default=None
        )

    def _on_approval(self, kind: Kind, version: Version[Any]) -> Row:
        """The partners' drafts that a contract's needs, and the versions that it would end."""
        if kind != "contracts" or version.status != "draft":
            return {"needs": [], "ends": []}
        named = dict.fromkeys(version.terms.partner_ids())
        partners = [self._histories["partners", partner] for partner in named]
        unapproved = [each for each in partners if all(v.status != "approved" for v in each)]
        needs = [v.id for each in unapproved for v in each if v.status == "draft"]
        history, ends = self._histories[kind, version.terms.id], []
        with suppress(DraftRefusedError):  # It rests on another draft, and approving says so.
            then = {v.id: v.ends_on for v in after_approving(history, [version], named)}
            ends = [
                {"id": v.id, "on": then.get(v.id)}
                for v in history
                if v.status == "approved" and (v.id not in then or then[v.id] != v.ends_on)
            ]
        return {"needs": needs, "ends": ends}
