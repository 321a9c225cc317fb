"""The segmenter reads only the writer's own words, and keeps the offsets of the original text."""

import random
import time

import pytest

from senticgraph.nlp.english.structure import find_list_entries, iter_writer_sentences
from senticgraph.nlp.english.tokenizer import split_sentences

COMPLAINT = "The blender still leaks."
OTHER = "Great news! We hope you love it."


def read_sentences(text):
    return [" ".join(token.word for token in sentence) for sentence in iter_writer_sentences(text)]


def read_words(text):
    return " ".join(read_sentences(text))


QUOTED_MAILS = [
    f"{COMPLAINT}\n\nOn Tue, 4 Mar 2025 at 10:02, Help <help@example.com> wrote:\n> {OTHER}\n> Bye",
    f"{COMPLAINT}\r\n\r\nOn Tue, Mar 4, 2025 at 9:12 AM Shop Support <\r\nhelp@example.com> wrote:\r\n\r\n> {OTHER}",
    f"{COMPLAINT}\nOn 4 March, Ann wrote:\n{OTHER}",
    f"{COMPLAINT} On Tue, 4 Mar 2025, Help <help@example.com> wrote: > {OTHER}",
    f"{COMPLAINT}\n\n-----Original Message-----\nFrom: Help\nSent: Tuesday\nSubject: Good news\n\n{OTHER}",
    f"{COMPLAINT} -----Original Message----- From: Help Sent: Tuesday {OTHER}",
    f"{COMPLAINT}\n\nFrom: Help <help@example.com>\nSent: 4 March 2025 09:12\nTo: me\n\n{OTHER}",
    f"{COMPLAINT} From: Help Desk Sent: Tuesday To: me {OTHER}",
    f"{COMPLAINT}\n\n{'_' * 32}\nFrom: Help\nSent: Tuesday\n\n{OTHER}",
    f"{COMPLAINT}\n\n*From:* Help\n*Sent:* Tuesday\n\n{OTHER}",
    f"{COMPLAINT}\n\n---------- Forwarded message ---------\nFrom: Help\nDate: Tue\n\n{OTHER}",
    f"{COMPLAINT}\n\nBegin forwarded message:\n\nFrom: Help\nDate: Tue\n\n{OTHER}",
    f"{COMPLAINT}\n\nAm 04.03.2025 um 09:12 schrieb Help <help@example.com>:\n{OTHER}",
    f"{COMPLAINT}<br><br>On 4 Mar 2025, Help &lt;help@example.com&gt; wrote:<br>&gt; {OTHER}",
    f"> {OTHER}\n{COMPLAINT}\n>> Enjoy!",
    f"On 4 Mar 2025, Help wrote:\n> {OTHER}\n\n{COMPLAINT}",
    f"{COMPLAINT}\n\nHelp Desk wrote:\n> {OTHER}",
    f"{COMPLAINT}\n\n> On 4 Mar 2025, at 10:02, Help wrote:\n>\n> {OTHER}",
    f"[quote=Shop]{OTHER}[/quote] {COMPLAINT}",
    f"From: ann@example.com\nTo: help@example.com\nDate: 4 March\n\n{COMPLAINT}",
]
SIGNED_MAILS = [
    f"Hello,\n\n{COMPLAINT}\n\nKind regards,\nA. Buyer\nMaking every day wonderful!",
    f"Dear Support Team,\nI hope this email finds you well. {COMPLAINT}\nThanks,\nTom\nAward-winning homes",
    f"Good morning,\n{COMPLAINT}\nMany thanks\nPriya Nair | Happy Paws Ltd",
    f"Hi there, {COMPLAINT} Best regards, Ann Lee, Excellence in everything",
    f"Hi Sam! {COMPLAINT} Thank you for your help. Cheers, Bo",
    f"{COMPLAINT}\n-- \nlive, laugh, love",
    f"{COMPLAINT}\n--\nRavi Rao\nBe happy!",
    f"{COMPLAINT}\n\nJo Marsh\nSales Director, Brightway\nTel: 020 7946 0000\nWe make dreams come true",
    f"{COMPLAINT}\n\nYours sincerely\n\nMrs J Hale",
    f'{COMPLAINT}\n\nThanks & Regards,\nKiran\n"Success is a journey"',
    f"{COMPLAINT}\nBest,\nsam",
    f"{COMPLAINT} Thanks in advance!",
    f"{COMPLAINT}\n\nSent from my iPhone",
    f"{COMPLAINT} Sent from my awesome Samsung Galaxy smartphone.",
    f"{COMPLAINT}\n\nGet Outlook for Android",
    f"{COMPLAINT}\n\nThis email and any attachments are confidential. Misuse is prohibited\nand may be unlawful.",
    f"{COMPLAINT}\n\nCONFIDENTIALITY NOTICE: We accept no liability for damage.",
    f"{COMPLAINT}\nDisclaimer: The information contained in this message may be privileged. Errors are bad.",
    f"CAUTION: This email originated from outside the firm. Beware of fraud.\n{COMPLAINT}",
    f"{COMPLAINT}\n\nPlease consider the environment before printing this email.",
    f"{COMPLAINT}\n\nThis message is intended only for the addressee.\n\nWe are not liable for any loss.",
    f"{COMPLAINT}\n\n- Ann\nLiving my best life!",
    f"{COMPLAINT}\nThanks a lot,\n\nDr. Eva van der Berg\nPassionate about great design",
    f"{COMPLAINT} Thanks, Dana\nBright ideas, happy homes",
]
TRANSCRIPTS = [
    f"Customer: {COMPLAINT}\nAgent: {OTHER}",
    f"Agent: {OTHER} Customer: {COMPLAINT} Agent: Wonderful!",
    f"customer: {COMPLAINT} | bot: lovely",
    f"[10:02] Visitor 1234: {COMPLAINT}\n[10:03] Maya: {OTHER}\n[10:04] Maya: How can I help?",
    f"(10:02:11 AM) Tom: {COMPLAINT}\n(10:03:40 AM) Maya (Support): {OTHER}",
    f"2025-03-04 10:02 - User: {COMPLAINT}\n2025-03-04 10:03 - Assistant: {OTHER}\nMore good news!",
    f"Maya: Thanks for contacting Brightway! How can I help?\nTom: {COMPLAINT}\nMaya: {OTHER}",
    f"**Me:** {COMPLAINT}\n**Support:** {OTHER}",
    f"[Customer] {COMPLAINT}\n[Agent] {OTHER}",
    f"Customer - {COMPLAINT}\nAgent - {OTHER}",
    f"Tom Hale 10:02 AM\n{COMPLAINT}\nMaya 10:03 AM\nSorry to hear that. {OTHER}",
    f"Chat started\nMaya has joined the chat\nAgent Maya: {OTHER}\nYou: {COMPLAINT}\nMaya left the chat",
    f"CUSTOMER [10:02]: {COMPLAINT}\nHELPBOT [10:02]: {OTHER}",
    f"<Customer> {COMPLAINT}\n<Agent> {OTHER}",
    f"AGENT_1: {OTHER}\nCUSTOMER_1: {COMPLAINT}",
    f"[3/4/25, 10:02:11] Tom: {COMPLAINT}\n[3/4/25, 10:03:00] Brightway Support: {OTHER}",
    f"Customer: {COMPLAINT}\nAgent: Sure. Note: {OTHER}",
    f"Tom: {COMPLAINT}\nAgent: {OTHER}",
    f"{COMPLAINT}\nAgent: I am happy to help. {OTHER}",
    f"Caller: {COMPLAINT}\n\nRep: Wonderful.\n\n{OTHER}\n\nCaller:",
]
RESPONSES = [
    f"{COMPLAINT}\n\nResponse from the owner: {OTHER}",
    f"{COMPLAINT} Response from the owner 2 weeks ago {OTHER}",
    f"{COMPLAINT}\nResponse from the owner a month ago\n{OTHER}",
    f"{COMPLAINT}\n\nDeveloper Response\n{OTHER}",
    f"{COMPLAINT}\nDeveloper response, 4 Mar 2025: {OTHER}",
    f"{COMPLAINT}\n\nReply from Brightway Ltd\n4 Mar 2025\n{OTHER}",
    f"{COMPLAINT}\n\nResponse from Jo M, General Manager at Hotel Rex:\n{OTHER}",
    f"{COMPLAINT} [Owner's reply: {OTHER}]",
    f"{COMPLAINT}\n--- Management response ---\n{OTHER}",
    f"{COMPLAINT}\nBrightway replied: We are sorry to hear that. {OTHER}",
]


@pytest.mark.parametrize("text", [*QUOTED_MAILS, *SIGNED_MAILS, *TRANSCRIPTS, *RESPONSES])
def test_only_writers_words_are_read(text):
    assert read_sentences(text) == ["the blender still leaks ."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> Did it arrive?\nIt came late.\n> Do you like it?\nIt is ugly.", "it came late . it is ugly ."),
        ("It leaks.\nRegards,\nAnn\nP.S. The lid broke.", "it leaks . p.s. the lid broke ."),
        ("It leaks.\nOwner response: We are so sorry.\nUpdate: it broke.", "it leaks . update : it broke ."),
        ("From: ann@example.com\nSubject: Broken lid\n\nIt leaks.", "broken lid it leaks ."),
        ("Hi,\nThanks for your help!\nRegards,\nAnn", "thanks for your help !"),
        ("Me: Where is it?\nAgent: No idea.\n\nAwful airline.", "where is it ? awful airline ."),
    ],
)
def test_writers_words_between_other_parts_are_read(text, expected):
    assert read_words(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "> good pay\n> kind people",
        "Reasons to stay:\n> good pay\n> kind people",
        "It broke.\n>:( never again",
        "Nice box.\nOn the label they wrote:\nkeep dry",
        "Bad trip.\nFrom: Oslo\nTo: Rome\nDate: 4 March\nThe seat was broken.",
        f"Nice room.\n{'_' * 32}\nAwful breakfast.",
        "Hello Kitty cases are cute, and cheap.",
        "Good morning routines are easy with it.",
        "It works.\nThanks\nGreat App",
        "It arrived.\nThanks,\nbut the lid is still missing and I am cross.",
        "Quick claim. Thank you Samuel.  You are a star.",
        "Slow. Sincerely, I expected more.",
        "Fine. Regards to the chef, who was superb.",
        "Nice stay.\nFront Desk\nThe Manager was rude to us.",
        "It was sent from my local store late.",
        "Disclaimer: I got it free. It is good.",
        "Staff: rude\nSupport: slow\nPrice: fair",
        "User interface: lovely. Customer service: awful.",
        "Staff: always happy to help\nFood: cold",
        "Customer: Ann\nOrder: A12\nComplaint: it broke",
        "Sent with a broken phone charger.",
        "Agent: rude\nPrice: high",
        "Bad. No response from the owner. Response from the seller was rude.",
        "Fine. Seller response: slow.",
        "Great app~~ love it~~",
        "□ cheap\n□ light",
        "Good - it arrived on time.",
        "- long hours\n- low pay",
    ],
)
def test_ordinary_text_is_read_in_full(text):
    assert read_words(text) == " ".join(
        token.word for sentence in split_sentences(text) for token in sentence
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---{ Sound }---\n☐ Superb\n☑ Bad\n\n---{ Story }---\n☐ Good\n☑ Dull", ["sound : bad", "story : dull"]),
        ("[ ] Excellent\n[x] Poor\n[ ] Good", ["poor"]),
        ("- [ ] Excellent\n- [X] Poor", ["poor"]),
        ("Service: ☐ Great ☒ Slow ☐ Fine", ["service : slow"]),
        ("Excellent [ ] Poor [x] Good [ ]", ["poor"]),
        ("🔲 Lovely\n✅ Ugly\n✅ Loud\nI returned it.", ["ugly", "loud", "i returned it ."]),
        ("How was it?\n( ) Good\n(x) Bad", ["how was it ?", "bad"]),
        ("Price:\r\n⬜ Fair\r\n☑️ Too high", ["price : too high"]),
        ("It was ~~superb~~ cold.", ["it was cold ."]),
        ("It was <s>superb</s> <del>so good</del> cold.", ["it was cold ."]),
        ("It was [strike]superb[/strike] cold.", ["it was cold ."]),
        ("It was s̶o̶ ̶g̶o̶o̶d̶ cold.", ["it was cold ."]),
        ("I donâ€™t like it", ["i do n't like it"]),
        ("I donÃ¢â‚¬â„¢t like it", ["i do n't like it"]),
        ("I don‚Äôt like it", ["i do n't like it"]),
        ("I don\ufffdt like it", ["i do n't like it"]),
        ("The cafÃ© â€“ â€œniceâ€\x9d ðŸ˜¡", ['the café -- " nice " 😡']),
        ("Não, the château is naïve", ["não , the château is naïve"]),
        ("See 12 U.S.C 2605 now.", ["see 12 u.s.c 2605 now ."]),
        ("Under 15 U.S.C. § 1681 et seq. and Sec. 609 it is void.",
         ["under 15 u.s.c. § 1681 et seq. and sec. 609 it is void ."]),
        ("Order No. 12 came at 5 p.m today. It broke.", ["order no. 12 came at 5 p.m today .", "it broke ."]),
        ("Food 4/5 Price 1/5 Staff ★★☆☆☆", ["food 4/5", "price 1/5", "staff 2/5"]),
        ("Food: 9, Service: 4", ["food : 5/5", "service : 2/5"]),
        ("Adults: 2 Children: 1", ["adults : 2 children : 1"]),
        ("It went from 5 stars to 2 stars", ["it went from 5 stars to 2/5"]),
    ],
)  # fmt: skip
def test_structure_gives_expected_sentences(text, expected):
    assert read_sentences(text) == expected


def test_offsets_refer_to_original_text_in_random_documents():
    rng = random.Random(0)
    texts = [*QUOTED_MAILS, *SIGNED_MAILS, *TRANSCRIPTS, *RESPONSES]
    pieces = [line for text in texts for line in text.split("\n")]
    pieces += [
        "Pros:",
        "Cons: a, b",
        "+ fast",
        "- loud",
        "☐ good",
        "☑ bad",
        "[x]",
        "~~x~~",
        "â€™",
        "Food 4/5",
        "",
    ]
    for _ in range(500):
        text = "".join(rng.choice(pieces) + rng.choice(["\n", " ", "\r\n", "<br>", ""]) for _ in range(8))
        tokens = [token for sentence in iter_writer_sentences(text) for token in sentence]
        assert [token.start for token in tokens] == sorted(token.start for token in tokens)
        assert all(0 <= token.start < token.end <= len(text) for token in tokens)
        assert all(text[token.start : token.end] == "blender" for token in tokens if token.word == "blender")
        assert all(0 <= start < end <= len(text) for (start, end), _ in find_list_entries(text))


@pytest.mark.parametrize(
    "unit",
    ["On 1 ", "On 1 a wrote:\n>\n", "From: a\n", "> a\n", " ", "\n", "-", "Agent: ", "Pros:", "Pros:\n- a\n", "+ a - ",
     "☐", "~~a", "<s>", "Ã©", "a̶", "Food 4/5 ", "This email ", ". ", "Thanks\n", "Reply from A", "a.", "[quote]"],
)  # fmt: skip
def test_repetitive_text_is_segmented_within_time_limit(unit):
    text = "a\n" + unit * (20_000 // len(unit))
    start = time.process_time()
    list(iter_writer_sentences(text))
    assert time.process_time() - start < 5
