"""Qualtrics's responses, under a header of three rows: each question's key, wording and import id."""

import re

import pandas as pd

from crowdbayes.reading.exports.export import Export, as_text, column, has
from crowdbayes.reading.guessing import survey
from crowdbayes.reading.guessing.facts import Facts
from crowdbayes.reading.selectors import ROW, own
from crowdbayes.tables.synonyms import plain, words

NAME = "Qualtrics"
UNWANTED = {"status": ["survey preview", "survey test", "spam"], "distributionchannel": ["preview", "test"]}
_ITS_OWN = words(
    "startdate enddate status ipaddress progress durationinseconds finished recordeddate responseid"
    " recipientlastname recipientfirstname recipientemail externalreference locationlatitude"
    " locationlongitude distributionchannel userlanguage"
)
_NO_ANSWER = re.compile(
    r"(click|submit|click[ _]count|_do(_\d+)?|_browser|_version|_resolution|system)\W*$", re.I
)


def matches(frame: pd.DataFrame) -> bool:
    if not (has(frame, "ResponseId") and (has(frame, "StartDate") or has(frame, "RecordedDate"))):
        return False
    return plain(frame[column(frame, "ResponseId")[0]].iloc[0]) == "responseid"


def parse(frame: pd.DataFrame, notes: list[str]) -> Export:
    top = frame[own(frame)].iloc[:2].apply(as_text)
    has_ids = top.iloc[-1].str.contains("ImportId").any()  # a workbook has none
    asked = [key for key in top if plain(key) not in _ITS_OWN]
    wording = {key: " ".join(top[key].iloc[0].split()) for key in asked}
    title = {key: key if wording[key] == key else f"{key}: {wording[key]}" for key in asked}
    frame = (
        frame.iloc[1 + has_ids :].rename(columns=title).assign(**{ROW: lambda rows: range(1, len(rows) + 1)})
    )
    facts = Facts(frame, notes)
    worker = survey.respondent(facts, {title[key]: key for key in asked}) or survey.respondent(
        facts, {title[key]: wording[key] for key in asked}
    )
    # Embedded data has its key for its wording, and timers have keys of their own.
    asked = [title[key] for key in asked if wording[key] != key and not _NO_ANSWER.search(str(key))]
    asked = [name for name in asked if name not in worker]
    return Export(frame, survey.declare(facts, asked, worker or column(frame, "ResponseId")))
