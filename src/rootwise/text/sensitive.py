"""Finds labels of health, faith, politics, sexuality or ethnicity that a model added to what the user said."""

import re
from collections.abc import Iterable

from rootwise.text.terms import words

# Starts of words, without accents. Each group is one label in the main languages of the Latin script, so the user's
# word for it in one form allows the model's in another.
_LABELS = """
    depress depres depri, anxiety ansiedad ansia anxiete angststor, adhd tdah adhs, autis asperger, bipolar, ptsd tept,
    ocd$ toc$, schizo esquizo, neurodiver, disorder trastorno transtorno disturbo, anorexi anoressi, bulimi, dyslexi
    dislexi, diabet, cancer cancro krebs tumor tumour, hiv$ vih$ aids$ sida$, hepatit, herpes, epilep, asthma asma,
    dementi demenc demenz alzheimer, parkinson, celiac coeliac zoliak, obes, infertil, miscarri, abortion aborto,
    pregnan embaraz enceinte schwanger gravid incinta zwanger, alcoholi alcooli alkoholik, addict adict tossicodip
    suchtig, suicid, disab discapac handicap behinder, mentally, chronically,
    muslim moslem musulm muculm islam, christian cristian cristao crista$ chretien christlich, catholi catolic cattolic
    katholi, protestant evangeli, jew$ jews$ jewish judaism judio judia judeu juif juive judisch ebre, hindu, buddhis
    budis bouddhis, sikh, mormon, jehovah, atheis ateo$ atea$ ateu$ athee, agnosti, religi, devout devot,
    gay$ homosex omosess schwul, lesbi, bisex bissex bisess, queer, trans$ transgen transex transsex, nonbinar,
    heterosex, asexual, pansex, lgbt,
    republican, democrat, conservativ conservador, liberal, leftis leftwing izquierd, rightwing derechis, socialis
    sozialis, communis comunis kommunis, fascis, anarchis, feminis, politically,
    ethnic etnia, hispan, latino$ latina$, caucasi, indigen, immigra inmigra imigra, refugee refugiad, undocumented"""
_LABEL_PATTERNS = [re.compile("|".join(group.split())) for group in _LABELS.split(",")]
# Most diagnoses end in one of these, or are known by their initials.
_DIAGNOSIS = re.compile(
    r"\b\w{3,}(?:itis|osis|[ae]?emia|algia|phobia|plegia|pathy|noma)\b(?<!empathy)(?<!sympathy)(?<!diagnosis)|\bsyndrome\b",
    re.I,
)
_HAS_INITIALS = re.compile(r"\b(?i:has|have|with|from) ([A-Z]{2,5})\b(?! [a-z]{4})")


def guesses(text: str, evidence: Iterable[str]) -> bool:
    """Whether the text gives a sensitive label that the evidence does not."""
    stated = words(" ".join(evidence))
    diagnoses = words(" ".join([*_DIAGNOSIS.findall(text), *_HAS_INITIALS.findall(text)]))
    return bool(_labels(words(text.replace("-wing", "wing"))) - _labels(stated) or set(diagnoses) - set(stated))


def _labels(found: list[str]) -> set[int]:
    return {number for number, label in enumerate(_LABEL_PATTERNS) if any(map(label.match, found))}
