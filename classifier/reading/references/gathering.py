"""Collects what the sources hold, and settles where the families come from once all are known."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import TypeVar

from classifier.core.references import Choice, Family, Layout, Origin, Reference
from classifier.errors import InputError
from classifier.reading import hmms, limits
from classifier.reading.choices import UnclearError, examples, naming, note, samples
from classifier.reading.references import (
    columns,
    families,
    fasta_files,
    file_names,
    headers,
    merging,
    names,
    sources,
)
from classifier.reading.references.entries import Entry, Fields, Part, family_examples
from classifier.reading.references.fasta_files import Raw
from classifier.reading.references.files import Source
from classifier.reading.references.joined import split_joined
from classifier.reading.references.label_tables import apply_tables, describe, offers

Sequenced = TypeVar("Sequenced", Entry, Raw)


class Gathering:
    def __init__(self, layout: Layout, models: Mapping[str, Reference]) -> None:
        self.layout = layout
        self._found = found = Reference([])
        self.report = found.report
        self._count = self._residues = 0
        self._fasta: list[tuple[Source, list[Raw]]] = []
        self._parts: list[Part] = []
        self._tables: list[Source] = []
        self._described: list[tuple[str, list[Family]]] = []
        self._unlabelled: list[InputError] = []  # These stand unless a table gives the families.
        self._kept: list[Entry] = []
        for name, model in models.items():
            own = (Entry(p.id, p.sequence, p.labels, "", p.annotations, not p.labels) for p in model.proteins)
            self._kept += self._within_limits(own)
            families.learn(found.families, model.families.values())
            found.terms |= model.terms
            found.hmms |= model.hmms
            found.source |= model.source
            profiles = f" and {len(model.hmms):,} profiles" if model.hmms else ""
            found.origins.append(Origin(name, f"a model with {len(model.proteins):,} proteins{profiles}"))

    def take(self, source: Source) -> None:
        found, name, blocks = self._found, source.name, source.blocks
        with naming(name):
            match source.kind:
                case "proteins" | "genes":
                    read = fasta_files.read_genes if source.kind == "genes" else fasta_files.read_proteins
                    self._fasta.append((source, list(self._within_limits(read(blocks)))))
                case "stockholm":
                    own = not self.layout.family_from_filename
                    entries = sources.from_stockholm(blocks, found, name, labelled=own)
                    self._add(name, entries, "families from the alignments' AC or ID lines")
                case "uniprot":
                    self._add(
                        name, sources.from_uniprot_text(blocks, found), "families from UniProt's Pfam lines"
                    )
                case "sequences":
                    self._take_table(source)
                case "labels":
                    self._tables.append(source)
                case "families":
                    self._described.append((name, families.read_families(source.table, found)))
                case "mapping":
                    self._described.append((name, families.read_go_mapping(blocks, found)))
                case "ontology" | "entries":
                    named = families.read_ontology if source.kind == "ontology" else families.read_entry_names
                    found.terms |= (terms := named(blocks))
                    found.origins.append(Origin(name, f"the names of {len(terms):,} terms"))
                case "profiles":
                    profiles, described = hmms.read_hmms(source.path)
                    found.hmms |= profiles
                    families.learn(found.families, described.values())
                    found.origins.append(Origin(name, f"{len(profiles):,} profiles ({examples(profiles)})"))

    def finish(self) -> Reference:
        found = self._found
        new = self._labelled()
        entries = self._kept + new
        if not entries and not found.hmms:
            raise InputError(
                "The reference holds no sequences. Give FASTA, Stockholm, UniProt's flat file, a HMMER "
                "library, or a table with a 'sequence' column."
            )
        if self._tables:
            homes = [""] * len(self._kept) + [part.name for part in self._parts for _ in part.entries]
            entries = apply_tables(self._tables, entries, homes, self.layout, found)
            new = entries[len(self._kept) :]
        outsiders_will_do = bool(self._kept or found.hmms)
        if new and not any(not e.fault and (e.labels or (e.non_member and outsiders_will_do)) for e in new):
            raise UnclearError(str(merging.unusable(new)), () if self._tables else self._ways_to_label())
        found.proteins = merging.merge(entries, found.report)
        families.settle(found, self._described)
        texts = [text for protein in found.proteins for _, text in protein.annotations]
        texts += (family.name + family.description for family in found.families.values())
        lost = [text for text in texts if "\ufffd" in text]
        note(found.report, "Texts that lost letters, as their file was not saved as UTF-8", lost)
        found.report[:0] = [f"{origin.file}: {origin.summary}." for origin in found.origins]
        return found

    def _add(self, name: str, entries: Iterator[Entry], how: str) -> None:
        own = list(self._within_limits(entries))
        self._parts.append(Part(name, own, f"{how} ({family_examples(own)})"))

    def _take_table(self, source: Source) -> None:
        table, layout = source.table, self.layout
        taken = names.places(table.header, "sequence")[:1] + names.places(table.header, "fragment")
        own, family = names.place(table.header, "id", "name"), None
        try:
            if layout.id_column:
                own = columns.named(table, layout.id_column, "id_column")
            family = columns.named(table, layout.family_column, "family_column")
            if family is None:
                family = columns.family_column(table, taken if own is None else [own, *taken])
        except UnclearError as error:
            self._unlabelled.append(UnclearError(f"{source.name}: {error.reason}", error.choices))
        ids = () if own is None or own == family else (own,)
        fields = Fields(table.header, family, [*ids, *taken], self._found, table.tool)
        entries = list(self._within_limits(sources.from_table(table, next(iter(ids), None), fields)))
        how = describe(table, ids, family, entries) + fields.extras
        self._parts.append(Part(source.name, entries, how, offers(table, ids, family), may_join=True))

    def _labelled(self) -> list[Entry]:
        """The files' entries, with the families that the files themselves give."""
        found, layout = self._found, self.layout
        by_name = layout.family_from_filename or (not self._tables and self._files_are_families())
        if self._unlabelled and not (self._tables or by_name):
            raise self._unlabelled[0]
        for source, records in self._fasta:
            try:
                with naming(source.name):
                    own = not (self._tables or by_name)
                    part = headers.read_headers(source.name, records, layout, found, labelled=own)
            except UnclearError as error:
                raise UnclearError(error.reason, [*error.choices, *self._by_name()]) from None
            part.how = f"translated from genes; {part.how}" if source.kind == "genes" else part.how
            self._parts.append(part)
        for part in self._parts if by_name else ():
            with naming(part.name):
                labels = file_names.labels_of(part.name)
            part.entries = [entry._replace(labels=labels, non_member=False) for entry in part.entries]
            part.how, part.choices = f"the family from the file's name ({family_examples(part.entries)})", ()
        entries = [entry for part in self._parts for entry in part.entries]
        if not (self._tables or by_name):
            texts = {label.family for p in self._parts if p.may_join for e in p.entries for label in e.labels}
            split_joined(entries, texts, layout.family_separator, found)
        offered = (choice.option for part in self._parts for choice in part.choices)
        if layout.family_column and not (self._tables or by_name or "family_column" in offered):
            raise InputError(
                f"No source has columns, so none is called {layout.family_column!r}. "
                "Give the table of labels too (--labels)."
            )
        found.origins += _origins(self._parts)
        return entries

    def _files_are_families(self) -> bool:
        files = [records for _, records in self._fasta]
        if len(files) < 2 or self._parts:
            return False
        # In a file of two or three, a description of one word can pass for a family.
        labelled = sum(headers.gives_families(records, self.layout) for records in files)
        return 2 * labelled < len(files) and file_names.are_families(files)

    def _by_name(self) -> list[Choice]:
        named = (label.family for source, _ in self._fasta for label in file_names.labels_of(source.name))
        return [Choice("family_from_filename", "", "Each file's name", samples(named))] if self._fasta else []

    def _ways_to_label(self) -> list[Choice]:
        return [*(headers.candidates(self._fasta[0][1]) if self._fasta else ()), *self._by_name()]

    def _within_limits(self, entries: Iterable[Sequenced]) -> Iterator[Sequenced]:
        for entry in entries:
            self._count += 1
            self._residues += len(entry.sequence)
            if self._count > limits.MAX_REFERENCE_PROTEINS or self._residues > limits.MAX_REFERENCE_RESIDUES:
                raise InputError(
                    f"The reference passes the limit of {limits.MAX_REFERENCE_PROTEINS:,} proteins or "
                    f"{limits.MAX_REFERENCE_RESIDUES:,} residues. Keep fewer members of each family. "
                    "For all of Pfam, give Pfam-A.hmm.gz or Pfam-A.seed.gz."
                )
            yield entry


def _origins(parts: list[Part]) -> Iterator[Origin]:
    """Many files that were read in the same way share a line."""
    for _, group in groupby(parts, lambda part: part.how.partition(" (")[0]):
        alike = list(group)
        if len(alike) > 2:
            entries = [entry for part in alike for entry in part.entries]
            how = alike[0].how.replace(family_examples(alike[0].entries), family_examples(entries))
            name = f"{len(alike):,} files ({examples(part.name for part in alike)})"
            alike = [Part(name, entries, how, alike[0].choices)]
        for part in alike:
            count = f"{len(part.entries):,} sequence{'s' * (len(part.entries) != 1)}"
            yield Origin(part.name, f"{count}; {part.how}", part.choices)
