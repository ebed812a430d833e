"""Spots talk of the return window and the refund limits, which only the live policy may answer."""

import re

from orders.search.words import plain
from support.models import Policy

GOING_BACK = (
    r"\breturn|\bexchang|\b(?:send|sent|bring|take|ship)\w* (?:\w+ ){0,3}back\b|money.back"
    r"|\bchange\w* (?:my|your|of) mind|退货|换货|退换|退回|[能可以内]退(?!款)|无理由"
)
REFUND = r"\brefund|退款"
NUMBER = (
    r"\d+|\b(?:a|one|two|three|four|five|six|seven|ten|\w+teen|\w+ty)\b|[一二两三四五六七八九十半]+"
)
PERIOD = re.compile(
    rf"({NUMBER})\)?[ -]?(?:calendar |business |working |个|自然)*"
    r"(days?|weeks?|months?|years?|hours?|fortnight|工作日|[天日周月年]|星期|小时)"
)
SINCE_PURCHASE = (
    r"(?:of|from|after) (?:\w+ )?(?:deliver|purchas|receipt)|request|eligible|签收|申请"
)
# How long the money takes, or a warranty or a label lasts, is not a window.
OTHER_PERIOD = (
    r"process|appear|\bshow|\breach|credited|issued|\btakes\b|warrant|\blabel|到账|处理|保修"
)
PRICE_PROMISE = r"the difference|price (?:drop|match|adjust)|差价"
# Shops count their own work in these. A window in them says what it is for.
WORKING_TIME = r"(?:business|working) day|\bhours?\b|工作日|小时"
MONEY = r"[$€£¥] ?\d|\d ?(?:dollars|euros|usd|美元|元)"
LIMIT = r"\blimit|\bmax|\bcap(?:ped)?\b|up to|at most|上限|限额|额度|最多|最高"
EXCEEDING = r"\b(?:over|above|under|below|more than)\b|超过|以[上下内]"
HOW_LONG = (
    r"how (?:long|many|late|soon|much time)|window|period|deadline|time limit|too late|policy"
    r"|until when|多久|多少天|几天|多长时间|期限|时限|政策"
)
MONEY_ARRIVING = r"\btakes?\b(?! \w+ back)|process|arrive|到账|处理"


def speaks_of_returns(text: str) -> bool:
    return bool(re.search(f"{GOING_BACK}|{REFUND}", plain(text)))


def asks_for_window(question: str) -> bool:
    text = plain(question)
    about_time = re.search(HOW_LONG, text) or PERIOD.search(text)
    if not about_time or re.search(MONEY_ARRIVING, text):
        return False
    return bool(re.search(rf"{GOING_BACK}|refund (?:window|period|policy)|for a refund", text))


def asks_for_refund_limit(question: str) -> bool:
    text = plain(question)
    return bool(re.search(REFUND, text) and re.search(rf"{LIMIT}|\b(?:most|largest)\b", text))


def contradicts_policy(title: str, text: str, policy: Policy) -> bool:
    """Errs towards yes: leaving a passage out costs less than quoting a rule that has changed."""
    whole = plain(f"{title}\n{text}")
    returns, refunds = re.search(GOING_BACK, whole), re.search(REFUND, whole)
    live = {(str(policy.return_window_days), unit) for unit in ("day", "days", "天", "日")}
    for sentence in re.split(r"\.(?!\d)|[;!?。\n]", whole):
        is_of_refunds = re.search(REFUND, f"{plain(title)} {sentence}")
        for clause in re.split(r",(?!\d)| and | but ", sentence):
            if refunds and _states_a_limit(clause):
                return True
            may_be_window = returns or (is_of_refunds and re.search(SINCE_PURCHASE, clause))
            if may_be_window and not re.search(PRICE_PROMISE, sentence) and _periods(clause) - live:
                return True
    return False


def _periods(clause: str) -> set[tuple[str, str]]:
    is_theirs = re.search(GOING_BACK, clause) and not re.match(r"\W*(?:we|our) (?!accept)", clause)
    if re.search(OTHER_PERIOD, clause) or (re.search(WORKING_TIME, clause) and not is_theirs):
        return set()
    return set(PERIOD.findall(clause))


def _states_a_limit(clause: str) -> bool:
    bounded = re.search(MONEY, clause) and re.search(f"{LIMIT}|{EXCEEDING}", clause)
    return bool(bounded) and not re.search("shipping|运费|包邮", clause)
