"""A formula as it is typed into an Excel of another language or region. Files always hold English."""

import re

from formulafit.exporters.excel.settings import Language
from formulafit.exporters.excel.syntax import TOKEN

# German, French, Spanish and Italian as IronCalc spells them; Brazilian Portuguese and Dutch as in
# PhpSpreadsheet's locale files. A function that is not listed has one name in all of them.
_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")
_NAMES = {
    "IF": ("WENN", "SI", "SI", "SE", "SE", "ALS"),
    "AND": ("UND", "ET", "Y", "E", "E", "EN"),
    "OR": ("ODER", "OU", "O", "O", "OU", "OF"),
    "COUNT": ("ANZAHL", "NB", "CONTAR", "CONTA.NUMERI", "CONT.NÚM", "AANTAL"),
    "ISNUMBER": ("ISTZAHL", "ESTNUM", "ESNUMERO", "VAL.NUMERO", "ÉNÚM", "ISGETAL"),
    "ISLOGICAL": ("ISTLOG", "ESTLOGIQUE", "ESLOGICO", "VAL.LOGICO", "ÉLÓGICO", "ISLOGISCH"),
    "N": ("N", "N", "N", "NUM", "N", "N"),
    "SUBSTITUTE": ("WECHSELN", "SUBSTITUE", "SUSTITUIR", "SOSTITUISCI", "SUBSTITUIR", "SUBSTITUEREN"),
    "NA": ("NV", "NA", "NOD", "NON.DISP", "NÃO.DISP", "NB"),
    "EXACT": ("IDENTISCH", "EXACT", "IGUAL", "IDENTICO", "EXATO", "GELIJK"),
    "LOWER": ("KLEIN", "MINUSCULE", "MINUSC", "MINUSC", "MINÚSCULA", "KLEINE.LETTERS"),
    "TRIM": ("GLÄTTEN", "SUPPRESPACE", "ESPACIOS", "ANNULLA.SPAZI", "ARRUMAR", "SPATIES.WISSEN"),
    "LEN": ("LÄNGE", "NBCAR", "LARGO", "LUNGHEZZA", "NÚM.CARACT", "LENGTE"),
    "CHAR": ("ZEICHEN", "CAR", "CARACTER", "CODICE.CARATT", "CARACT", "TEKEN"),
    "INT": ("GANZZAHL", "ENT", "ENTERO", "INT", "INT", "INTEGER"),
    "SIGN": ("VORZEICHEN", "SIGNE", "SIGNO", "SEGNO", "SINAL", "POS.NEG"),
    "SQRT": ("WURZEL", "RACINE", "RAIZ", "RADQ", "RAIZ", "WORTEL"),
    "ABS": ("ABS", "ABS", "ABS", "ASS", "ABS", "ABS"),
    "SIN": ("SIN", "SIN", "SENO", "SEN", "SEN", "SIN"),
    "TANH": ("TANHYP", "TANH", "TANH", "TANH", "TANH", "TANH"),
    "ASIN": ("ARCSIN", "ASIN", "ASENO", "ARCSEN", "ASEN", "BOOGSIN"),
    "ACOS": ("ARCCOS", "ACOS", "ACOS", "ARCCOS", "ACOS", "BOOGCOS"),
    "ATAN": ("ARCTAN", "ATAN", "ATAN", "ARCTAN", "ATAN", "BOOGTAN"),
    "MIN": ("MIN", "MIN", "MIN", "MIN", "MÍNIMO", "MIN"),
    "MAX": ("MAX", "MAX", "MAX", "MAX", "MÁXIMO", "MAX"),
}


def localised(formula: str, language: Language, separator: str, decimal: str) -> str:
    def spelled(token: re.Match[str]) -> str:
        if token["function"] in _NAMES and language != "en":
            return _NAMES[token["function"]][_LANGUAGES.index(language)] + "("
        if token["number"]:
            return token["number"].replace(".", decimal)
        return separator if token["sign"] == "," else token[0]

    return TOKEN.sub(spelled, formula)
