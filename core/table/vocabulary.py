"""The words that tables are written in. To know another word, unit or language, add it here.

Patterns are matched whole against lower-case text: a cell, or the words of a header without its unit.
"""

import re

# Cells.
NO_LEVEL = re.compile(r"[-?./_]+|n/a|n\.a\.?|nan|null|<na>|#[a-z/0_]+[!?]|#n/a|#{3,}|err:\d+")
NO_NUMBER = re.compile(
    r"n[adrt]|n\.[dmrt]\.?|n/[dmrt]|k\.a\.|none|nil|missing|unknown|tbd|[-+]?inf(inity)?|\*+"
    r"|not (available|applicable|measured|tested|reported|given)|no data"
)
# COM hands Excel's errors, #NULL! to #CALC!, to programs as these numbers, and they get saved so.
ERROR_CODES = range(-2146826288, -2146826237)
NOTHING = ("-", "--", "nil", "none")
NOT_APPLICABLE = ("n/a", "na", "n.a.", "n.a", "null", "/", "not applicable")
TRUTH = {"true": 1.0, "false": 0.0}
DITTO = frozenset(['"', "''", "”", "“", "„", "〃", "-do-", "ditto", "Ditto", "同上"])
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
ROUGHLY = ("ca", "about", "approx")
# The label of a row of statistics. Those in `sure` are never a category's level.
SUMMARY = re.compile(
    r"(?:(?:grand|overall|sub|group|series|arithmetic)[ -]?)?"
    r"(?:(?P<sure>totals?|means?|avg|std?[. _]*dev(?:iation)?|standard (?:deviation|error)|variance|median"
    r"|coefficient of variation|mittelwert|summe|gesamt|standardabweichung|moyenne|promedio|totale|média"
    r"|(?:[\d.]+ ?%? |\d+th )?(?:fractile|percentile|quantile)|characteristic (?:value|strength)"
    r"|(?:lower |upper |spec\.? )limits?|specification|requirements?"
    r"|count|ortalama|toplam|среднее|итого|平均值?|合计|总计)"
    r"|average|ave|sum|media|mittel|std|s\.?d|s\.?e|c\.?o?\.?v|min(?:imum)?|max(?:imum)?|range|mode|n|σ"
    r"|lowest|highest|limits?|skewness|kurtosis|(?:mean|average|total) [a-z]{3,})"
    r"(?: values?| of .*| all| ?± ?\w+)?[.:= ]*(?:\(.*\)|%)?[.: ]*"
)

# Headers and cells of columns that keep the books.
_NUMBER = r"(?:no|nr|num|number|nummer|numero|n|id|code|name|label|designation|ref|index|#)"
THING = (
    r"(?:mix|mixture|mix design|specimen|sample|test|run|trial|batch|series|serie|exp|experiment|obs"
    r"|observation|record|row|case|item|entry|serial|data|point|beam"
    r"|slab|cube|probe|versuch|mischung|muestra|essai|lab|job|ticket|report|lot|truck)"
)
IDENTIFIER = re.compile(
    rf"(?:{THING}|s|sl|sr|lfd|original|ref|std|run) ?(?:{_NUMBER}|order)|{_NUMBER} {THING}|.* id|id .*"
    r"|id|no|nr|num|number|nummer|n°|#|idx|index|uid|uuid|name|label|code|designation|bez\b.*|序号|编号"
)
COUNTER = re.compile(r"unnamed \d+(?: \d+)?|[sl] n|stt")
UNNAMED = re.compile(rf"{COUNTER.pattern}|column \d+|i|n|std|order|")
REFERENCE = re.compile(
    r"(?:data )?sour[cs]es?|ref|refs|references?(?: no| id)?|authors?|autor|researchers?|investigators?"
    r"|forscher|quelle|study|paper|publication|literature|citation|doi|url|link|operator|technician|tested by"
)
REMARK = re.compile(r"remarks?|notes?|comments?|description|observations|bemerkung(?:en)?|备注")
CITATION = re.compile(r"et al|\[\d+\]|[a-z],? \(?(?:19|20)\d\d[a-z]?\)?$|^https?:|^10\.\d{4}/")
DATE = re.compile(r"(?:.* )?(?:date|datum|fecha|timestamp|datetime)(?: .*)?|日期")
DATED = re.compile(r"(?:cast(?:ing)?|mixed|made|poured|placed|sampled|received|tested|test)(?: on| day)?")
MADE = re.compile(r"cast|mix|made|pour|plac|sampl|batch|produc|herstell")
PREDICTION = re.compile(r"predicted|(?:lower|upper)(?: bound)? [5-9]\d")
YEAR = re.compile(r"(?:.* )?(?:year|jahr|annee)(?: .*)?")
SPLIT = re.compile(
    r"(?:cv |k ?)?fold(?: id| no)?|(?:data )?(?:split|set|subset|partition)|train test|is (?:train|test)"
)
SPLIT_WORD = re.compile(r"(?:train|test)(?:ing)?|val(?:id(?:ation)?)?|holdout|calibration", re.IGNORECASE)

CODED = re.compile(
    r"(?:.* )?(?:types?|typ|tipo|kind|class|category|code|method|shape|mode|group|condition|regime|sorte|art)(?: .*)?"
    r"|.*(?:类型|种类)"
)

# Words that a symbol can do without.
LINKS = frozenset(["of", "in", "at", "after", "for", "the", "by", "per", "from", "on"])
FILLERS = frozenset(["content", "amount", "dosage", "quantity", "value", "measured"])
# These words say too little to stand alone.
GENERIC = re.compile("ratio|rate|factor|index|coefficient|number|size|type|time|area|diameter|modulus|.{1,3}")

# Units.
_SPELLINGS = {
    "d": "day days tag tage jour jours dia dias día días giorni 天",
    "h": "hr hrs hour hours",
    "min": "mins minute minutes",
    "s": "sec secs second seconds",
    "yr": "yrs year years",
    "wk": "week weeks",
    "%": "pct percent",
    "mpa": "megapascal megapascals",
    "°c": "degc ºc oc celsius",
    "°f": "degf fahrenheit",
    "°": "deg degree degrees",
    "l": "lit lt ltr litre litres liter liters",
    "lb": "lbs",
    "in": "inch inches",
    "kip": "kips",
    "μm": "um micron microns",
    "m": "metre metres meter meters",
}
UNIT_SPELLINGS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
EQUAL_UNITS = {"n/mm2": "mpa", "mn/m2": "mpa", "kn/m2": "kpa", "kn/mm2": "gpa", "kgm-3": "kg/m3", "c": "°c"}
EQUAL_UNITS |= {"wt%": "%", "%wt": "%", "n/sqmm": "mpa", "kg/cum": "kg/m3"}
_OTHERS = """nm mm cm dm km ft yd mil mg μg ug g kg t ton tonne oz lbf kgf tf n kn mn nmm knm pa hpa kpa gpa
bar mbar atm psi ksi psf pcf pcy ms μs month months k c ml cc gal cum mol mmol molar ppm ppb ‰ j kj mj kcal
w kw mw wh kwh mwh v mv kv a ma ohm ω kω kohm hz khz mhz rpm db dba rad cp με microstrain coulomb coulombs
cycles pcs blows wt vol mass usd eur gbp $ € £ ¥ kph mph fraction gallons bags
кг г т м мм см л н кн кпа мпа гпа сут ч мин"""
UNITS = frozenset([*_SPELLINGS, *UNIT_SPELLINGS, *_OTHERS.split()])
FUNCTION_CALL = re.compile(r"(?:ln|lg|log|log10|sqrt|exp)\(\w+\)", re.IGNORECASE)  # `ln(M)` is not in metres
# Without brackets, these are more often a part of the name: `Temp min`, `Test day`, `Unit wt`.
WORDLIKE_UNIT = re.compile(
    "min|in|day|year|month|week|hour|tag|wt|vol|mass|bar|cc|cp|m[awngvs]|db|tf|oc|lt|sec|second|degree|fraction"
    "|cycles|blows|ton|cum|um"
)
RATIOS = frozenset(["w/c", "c/w", "a/c", "s/c", "s/a", "a/d", "l/d", "h/d", "d/t", "w/cm", "n/a", "l/h"])
NO_UNIT = frozenset(["-", "--", "/", "ratio", "unit", "units", "unit:", "units:", "einheit", "unité", "unidad"])
# Searched for in the header of a column that holds another's unit.
UNIT_HEADER = re.compile(r"\b(?:units?(?: of measure(?:ment)?| of| for)?|uom|einheit|unites?|unidad(?:es)?)\b|单位")
UNIT_SYSTEM = re.compile(r"si|us|uscs|us customary|metric|imperial|english|british|inch-pound|ip|mks|cgs")
# For each quantity its units' sizes, from the most to the least preferred. A pound or a kilogram may be a force.
_IN, _LB, _LBF = 25.4, 0.45359237, 4.4482216152605
SIZES: list[dict[str, float]] = [
    {"mm": 1, "m": 1e3, "cm": 10, "μm": 1e-3, "in": _IN, "ft": 12 * _IN},
    {"mm2": 1, "m2": 1e6, "cm2": 100, "in2": _IN**2, "ft2": (12 * _IN) ** 2},
    {"kg": 1, "g": 1e-3, "lb": _LB},
    {"kn": 1e3, "n": 1, "kgf": 9.80665, "tf": 9806.65, "kip": 1e3 * _LBF, "lbf": _LBF, "lb": _LBF},
    {"mpa": 1, "gpa": 1e3, "kpa": 1e-3, "pa": 1e-6, "bar": 0.1, "kgf/cm2": 0.0980665, "kg/cm2": 0.0980665}
    | {"ksi": 1e3 * _LBF / _IN**2, "psi": _LBF / _IN**2, "psf": _LBF / (12 * _IN) ** 2},
    {"knm": 1e6, "nm": 1e3, "nmm": 1, "kipft": 12e3 * _LBF * _IN, "kipin": 1e3 * _LBF * _IN, "lbin": _LBF * _IN},
    {"kg/m3": 1, "g/cm3": 1e3, "lb/yd3": _LB / 0.9144**3, "lb/ft3": _LB / 0.3048**3, "pcf": _LB / 0.3048**3},
    {"d": 24, "h": 1, "min": 1 / 60, "s": 1 / 3600, "wk": 168},
]
