"""Constructional features: a sentence's grammatical constructions, matched on surface forms for speed."""

import re

_BE = r"(?:am|is|are|was|were|be|been|being|'m|'re|'s)"
_DEGREE = r"very|so|too|quite|really|rather|pretty|extremely|totally"
_UNIT = r"(?:min(?:ute)?|h(?:ou)?r|day|week|month|year|sec(?:ond)?)s?"
_NUMBER = r"(?:\d[\d.,]*|an?|one|two|three|four|five|six|ten|twenty|few|several)"

_PATTERNS = {
    "past": r"was|were|had|did|\w{3,}ed",
    "present": r"am|is|are|does|has|'m|'re",
    "future": r"will|'ll|wo|going to|gonna",
    "perfect": r"(?:have|has|had|'ve) (?:\w+ )?(?:been|\w{3,}e[dn])",
    "progressive": rf"{_BE} (?:\w+ )?\w{{2,}}ing",
    "passive": rf"(?:{_BE}|got|get) (?:\w+ly )?\w{{3,}}ed",
    "modal": r"can|ca|could|may|might|must|should|would|'d",
    "negation": r"not|n't|no|never|nothing|nobody|none|neither|nor|without",
    "that clause": r"that (?:i|you|he|she|it|we|they|the|an?|this|there)",
    "relative clause": r"who|whose|which",
    "predicative": rf"(?:{_BE}|seems?|looks?|feels?) (?:{_DEGREE}|\w+(?:ful|less|ous|ive|ble|al|ic|y))",
    "transitive": r"\w{2,}(?:ed|ing|s) (?:the|an?|my|your|his|her|our|their|me|him|us|them)",
    "comparison": r"than|more|less|most|least|as \w+ as|\w{2,}est",
    "condition": r"if|unless|whether",
    "contrast": r"but|although|though|however|yet|despite",
    "cause": r"because|due to|since|therefore",
    "manner adverbial": r"\w{3,}ly",
    "degree adverbial": _DEGREE,
    "time adverbial": r"now|today|tomorrow|yesterday|still|again|already|ever|always|when|after|before",
    "place adverbial": r"here|there|(?:at|in|from|to) the",
    "duration": rf"{_NUMBER} ?(?:\+ |- )?{_UNIT}",
    "quantifier": r"all|every|each|any|some|many|much|few|both|everything|anything",
    "number": r"\d[\d.,:]*",
    "money": r"[$£€]",
    "first person": r"i|me|my|we|us|our",
    "second person": r"you|your|u|ur",
    "third person": r"he|she|him|his|her|they|them|their",
    "request": r"please|pls|plz|(?:can|could|would) you",
    "question": r"\?",
    "exclamation": r"!",
    "quotation": r'"',
}
_CONSTRUCTIONS = {name: re.compile(rf" (?:{pattern}) ") for name, pattern in _PATTERNS.items()}


def find_constructions(words: list[str]) -> list[str]:
    sentence = f" {' '.join(words)} "
    names = [name for name, pattern in _CONSTRUCTIONS.items() if pattern.search(sentence)]
    return names + ["tense shift"] * ("past" in names and "present" in names)
