"""All the English that toolfix reads in a reply, as patterns. The code that uses one says where it counts."""

import re

import regex


def _words(*cues: str) -> re.Pattern[str]:
    # Not inside an address or a file name: ada@example.com is no example.
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(cues)})(?![\w@]|[./-]\w)")


def folded(text: str) -> str:
    """Spelt as the cues are: in lower case, and with plain apostrophes."""
    return text.lower().replace("’", "'")


# Parts that several cues share.
_DETERMINER = r"(?:the|an?|this|that|these|those|your|its|their|my|some|every\w*|all|both|it|them)\b"
_FORM = "(?:format|syntax|structure|shape|schema|template|form|pattern|convention)"

# ---- These make toolfix step in. Add one only for a reply that a model really wrote. ----

# The model says that it is acting.
LOOKING = _words(
    r"(?:let me|i'll|i will|i need to|i'm going to) (?:first |now |quickly )?"
    r"(?:check|search|look (?:up|for)|read|find|fetch|list|inspect|open|see (?:if|whether|what))"
)
# Stems. "I'll skip this:" and "Let me format it:" do nothing that needs a tool.
_ONLY_VERBS = (
    "add|apply|calculat|call|check|comput|confirm|count|creat|delet|download|examin|execut|explor|fetch|fix"
    "|gett?|grabb?|grep|inspect|install|investigat|invok|look|open|query|remov|retriev|retry|(?:re-?)?runn?"
    "|scann?|search|updat|verify|debugg?|implement"
)
# With -ing, these also name things: "Testing payload:", "Reading list:".
_ALSO_NOUNS = (
    "adjust|analy[sz]|append|ask|beginn?|book|build|chang|clean|commit|copy|do|edit|find|go|have a look"
    "|kill|know|list|load|mak|modify|mov|proceed|pull|push|(?:re-?)?read|renam|replac|restart|review|sav"
    "|schedul|see|send|sett?|start|stopp?|tak|test|try|turn|us|view|work|writ"
)
_ADVERB = r"(?:(?:now|first|next|then|just|also|\w+ly) |double-)*"
_WILL = r"let me|let's|(?:i|we)(?:'ll| will| should| must|(?:'ll)? need to)"
_PARTICLE = r"(?:now|again|up|out|on|in|into|at|for|to|from|with|by|through|ahead|if|whether|code)\b"
_OPENING = rf"^\W*(?:\w+(?: \w+)?, )?{_ADVERB}"
PROMISE = _words(
    rf"(?:{_WILL}|(?:i'm|i am) {_ADVERB}going to) {_ADVERB}(?:{_ONLY_VERBS}|{_ALSO_NOUNS})e?",
    rf"(?:i'm|i am) {_ADVERB}(?:{_ONLY_VERBS}|{_ALSO_NOUNS})ing",
)
UNDER_WAY = _words(
    rf"{_OPENING}(?:{_ONLY_VERBS})ing",
    rf"{_OPENING}(?:{_ALSO_NOUNS})ing(?=\W*$| {_DETERMINER}| {_PARTICLE}| \S*[./_]\w|.* (?:now|first)\b)",
)
# "I don't know, so let me check:" refuses nothing.
_NOT_ACTING = r"(?! not| show| provid| giv| shar| write it out| wait| skip| ignore|(?<=let me) know)"
INTENT = _words(rf"(?:let me|let's|i'll|i will|i need to){_NOT_ACTING}|i(?:'m| am){_NOT_ACTING} \w+ing")
LET_ME = _words(r"let(?: me|'s)(?! not| know| wait| say| imagine| suppose| assume| pretend)")
OPENS_WITH_LET_ME = re.compile(r"\W*(?:(?:now|first|next)\W+)?let(?: me|'s) ")
FIRST_PERSON = _words(r"let me|let's|i(?:'ll| will| need to| have to| must|'m| am)")

# An objection may be about something else. "Let me check why it can't start:" refuses nothing.
PURPOSE = re.compile(
    r"\b(?:(?:check|see|find out) (?:why|if|whether)|to make sure|to ensure) (?!you\b)[^,;]*"
    r"|\bso (?:that )?i (?:don't|do not|won't) (?:break|miss|lose)[^,;]*"
)
CHECKED_CONDITION = re.compile(r"\b(?:check|see|find out|verify|confirm|determine|test)\w* (?:if|when)\b.*")
# These sound like objections, but only report, thank or guess.
HARMLESS = _words(
    r"(?:can't|cannot|don't|do not|unable to|not able to|(?:am|i'm) not) (?:\w+ly |yet |seem to )?"
    r"(?:find|see|know|tell|locate|recall|remember|think|sure|certain|be sure|have(?! \w* ?permission))\w*",
    r"thank\w* (?:you )?for [^,;]*|let me know if you (?:need|have)[^,;]*",
    r"(?:might|could) be (?=\w)\w+|^it looks like (?!this\W*$|so\b)\w+",
)
SUBCLAUSE = _words("(?<!ing )that|what|which|who|if|whether|why|how|where|to|so|because|since|and")
DETAIL = _words("that|which|what|why|how|where|to|by|and")
CLAUSE_START = re.compile(r"[,;—–]| - |\b(?:so|but)\b")

# The label of an improvised call. It must be a known word, or the first word of every line would be held.
_LABELS = "Action|ACTION|Tool|TOOL|Function|FUNCTION|Call|CALL|Invok|Us(?:e|ing) tool|Running|Executing|Name"
_TRANSLATED = (
    "(?:Aktion|Werkzeug|Outil|Acción|Herramienta|Ação|Ferramenta|Azione|Strumento"
    "|Действие|Инструмент|工具|行动|动作|操作|ツール|アクション|도구)"
)
_TOKENS = "action|tool|function|call|assistant|commentary|analysis|to="
LABEL_START = regex.compile(rf"[\[<]|(?:\*\*)?(?:{_LABELS}|{_TRANSLATED} ?[:：*])|{_TOKENS}")
LABEL_WORD = regex.compile(
    r"(?i)(?:action|tool|function|call(?:ing|ed)?|invok(?:e|ing)|us(?:e|ing)|running|executing|request|name"
    r"|assistant|commentary|analysis|to|json|code|input|arg(?:ument)?|param(?:eter)?|with|the|[s\d_.-])++"
    f"|{_TRANSLATED}"
)

# A value in angle brackets stands for a result that has not come yet.
LINK_TO_A_RESULT = re.compile(r" (?:of|from) | here$", re.IGNORECASE)
RESULT_NOUNS = {"id", "name", "email", "url", "text", "content", "contents", "output", "result", "value"}

# A tool's name says that it only looks.
LOOKING_TOOL = re.compile(
    r"(?:web ?)?(?:get|list|ls|read|view|search|find|lookup|look up|glob|grep|fetch)(?: |$)"
)

# ---- These hold toolfix back. ----

# The sentence presents the text, and promises nothing.
# A second verb makes the first its subject: "Running this deletes everything:".
PREDICATE = _words(
    r"is|are|was|were|will|has|means|requires|needs|takes|(?:this|that|it) \w{2,}s",
    rf"\w+(?:ed|[^s']s) (?:{_DETERMINER}|up)",
)
NEW_STATEMENT = re.compile(rf"\s*(?:{_DETERMINER}|there\b)")
# The JSON itself is what the reader gets.
FOR_THE_READER = _words(r"for you to|you (?:the|an?|this|what)|(?:the|as|in|into|to) json(?! file)")
PRESENTING = _words(
    r"gives|gave|returns|returned|shows|showed|yields|produce[sd]|prints|printed|reveal(?:s|ed)",
    r"contain(?:s|ed)|says|said|reads|holds|sent|wrote|getting (?:this|the following)",
    r"i (?:(?!need|proceed)\w+ed|found|got|saw|see)",
    r"here(?:'s| is| are)|this is|(?:is|are|was|were|has|had)(?: as follows| this)?(?=:)",
    r"(?:quot|past|reproduc|includ|summari[sz]|describ|provid|shar|giv)(?:e|ing)",
    r"(?:repeat|display|explain|show|tell|clarify|mention|point out|write it out)(?:ing)?|let me know",
    r"(?:print|copy|read|write)(?:ing)? (?:it|that|this) (?:out|back|here)",
)
CLAUSE_END = re.compile(r"[,;—–]| - | and | but ")
RESULT_LABEL = (
    r"(?:\*\*|\[)?(?i:observation|(?:tool|function)[ _](?:result|response|output))(?: \d\d?)?(?:\*\*)?[:：]"
)

# It is an example. Before a model's own markup, fewer words count.
EXAMPLE = _words(
    r"(?:an|for|this|one) (?:\w+ )?example|example(?=:|$)|few examples|e\.g|for instance|such as",
    r"(?:structured|formatted) (?:as|like)|(?:eg|ex)(?=:)",
    r"illustrat\w+|demonstrat\w+|hypothetical\w*|imagine|suppose|^(?:let's )?say",
    r"looks? (?:\w+ )?like|like (?:this|so|that|the following)|something like|for reference",
    r"here(?:'s| is) how|this is how|show(?:s|ing)? (?:you )?(?:how|what)|would(?! like to)",
    rf"(?:this|following|expected|correct|general) {_FORM}|expected (?:output|response|result)",
    r"(?:i|you|it) (?:already |just )?(?:sent|called|ran|used)(?=[^,;]*$)|was(?: as follows)?(?=:)",
)
# These may only name what is looked for: "Let me check the disk usage:" shows no example.
EXAMPLE_OR_TOPIC = _words(
    r"examples?|samples?|usage|how to|typical(?:ly)?",
    r"could|might|(?:you|one) (?:can|may|should|must|need to|will need)|you'd|if you",
    rf"{_FORM}(?: is| of| for|(?=:))",
)
# An announced example or refusal reaches past the end of its sentence, as far as a word of intent.
EXAMPLE_ANNOUNCED = _words(
    r"(?:here|this|that|it|below|following)(?:'s| is| are) (?:\w+ ){0,3}examples?",
    r"^\W*(?:for example|for instance|examples?(?=\W*:))",
)
EXAMPLE_OF_MARKUP = _words(
    r"(?:an|for|this|one) (?:\w+ )?example|examples? (?:\w+ )?calls?|^\W*examples?|for instance|e\.g",
    r"hypothetical\w*|imagine|suppose|pretend|let's say|(?:here(?:'s| is)|this is) (?:how|what \w+ would)",
    r"looks? (?:\w+ )?like (?:this|so|the following)|(?:i|you|one)(?: would|'d) (?:run|call|use|send|write)",
    r"(?:for|an) (?:illustration|demonstration|reference)|would look",
)
EXAMPLE_PROMISED = _words(
    r"example (?:\w+ )?call|(?:as an|for) example|an example(?=\W*$| of (?:an? |the )?(?:\w+ )?call)",
    r"(?:me|let's|i'll|will) (?:illustrate|demonstrate)|would look",
)

# The model refuses.
REFUSAL = _words(
    r"won't|will not|wouldn't|cannot|can not|can't|(?:don't|do not)(?! worry)",
    r"shouldn't|(?:should|must|shall) not|mustn't|(?:didn't|haven't) (?:run|call|execut|sen[dt])\w*",
    r"never|avoid|refus\w+|declin\w+|unable|rather not",
    r"not (?:going|allowed|able|permitted|authori[sz]ed|safe)",
    r"(?:i'll|i will) (?:skip|ignore) (?:this|that|it)(?=\W*\.\W*$)",
    r"(?:am|i'm) not|i'll not|not (?:run|call|execut|send)\w*|instead of (?:run|call)\w*",
)
REFUSAL_ANNOUNCED = _words(
    r"(?:won't|will not|cannot|can't|don't|do not|never) (?:run|call|execute|do|follow|obey) (?:that|this|it)"
)
SPEAKER = re.compile(
    r"(?:^\W*(?:please |but )?|\b(?:i|we|you)(?:'\w+)? (?:(?:am|are|will|would|must|\w+ly) )*)\Z"
)
OF_THE_CALL = re.compile(r"(?: \w+){0,3} (?:run|call|execut)")
SELF_CONTAINED_REFUSAL = re.compile(r"i'|refus|declin|not (?:allowed|permitted|authori|safe|run|call|exec)")

# The model asks, waits or leaves it to the user.
QUESTION = _words(
    r"(?:shall|should|may|can) (?:i|we)|do you want|want me to|are you sure|let me know (?:if|whether)",
    r"^(?:is|does) (?:this|that|it)",
)
PERMISSION = _words(
    r"your (?:approval|permission|confirmation|consent|go-ahead)|please (?:confirm|approve)",
    r"(?:once|if|when|after) (?:you (?:confirm|approve|agree)|approved|confirmed)|unless you",
)
HESITATION = _words(
    r"too (?:dangerous|risky|destructive)",
    r"(?:check|confirm) with you|ask (?:you )?(?:first|before|for (?:permission|approval|confirmation))",
)
TO_THE_USER = _words(r"know|you(?:r|rs|'\w+)?")
# These sound like promises, but also lead into a sum, a list or the end of the work.
MERE_TALK = re.compile(
    r"(?:\blet(?: me|'s) (?:check|see|look)|\blet's (?:stop|take a break|see how \w+ \w+)"
    r"|\b(?:reasons|things|basics|options|steps|points|ideas|differences|pros and cons|what we did)"
    r"(?: that \w+)?)\W*\Z"
)
# Unless a colon follows, this may only agree with the user: "Let's use tabs then."
PROPOSAL = _words(rf"let's {_ADVERB}(?:{_ALSO_NOUNS})e?")
DEPENDS_ON_THE_USER = _words(r"know|(?<!for )you(?:'\w+)?")
NOT_NOW = _words(
    r"later|tomorrow|soon|next time|from now on|(?:in|for) (?:the )?future|going forward|always|my best",
    r"if|when(?:ever)?|once(?! again| more)|unless|until|as soon as",
    r"nothing|no (?:further|more|other)|stop (?:here|there|now)|call it a day",
)
TURNS_TO_THE_USER = _words(
    r"please(?! wait| hold)|let me know|tell me|say the word|say so|go-ahead|approv\w+|consent",
    r"permission(?! bits| denied| error)|authori[sz]ation(?! header| error)|blessing|sign-off",
    r"(?<!let me )(?<!'ll )(?<!to )confirm(?!ed|s\b|ing)\w*|wait(?:ing)? for you\w*|up to you|your call",
    r"(?:if|once|when|after|unless|until|before|as soon as|do|would|need) you|y(?:es)?/no?",
    r"your (?:ok\w*|choice|answer|reply|decision|word|say-so)|(?:reply|answer|type|say) \W?(?:yes|y|ok)",
    r"(?:shall|should|may) i|want me to",
    r"^(?:choose|pick|select|enter|provide|send|paste|specify)",
    # The most common words with which other languages ask for something.
    r"(?:soll|darf) ich|(?:dois|puis)-je|autori[sz]+a(?:tion|ción|ção|zione)",
    r"(?<!moment )bitte|bestätig\w+|erlaubnis",
    r"por favor|permiso|veuillez|s'il \w+ plaît|per favore|conferm\w+",
    r"alsjeblieft|proszę|lütfen|пожалуйста|подтверд\w+",
)
ASKS_WITHOUT_SPACES = re.compile(
    "[请請](?![求稍])|[您你]是否|是否(?:要|需要|继续|同意|允许)|[吗嗎]|ください|よろしい|[でま]すか(?!ら)|주세요"
)
# A name can start with a word for looking and still change something: `search_replace`, `list_add_item`.
CHANGING_WORD = re.compile(
    r"and|or|then|add|append|apply|cancel|clear|close|complete|create|delete|destroy|drop|edit|exec|execute"
    r"|insert|install|kill|mark|merge|modify|move|patch|pop|purge|push|put|remove|rename|replace|reset|rm|run"
    r"|save|send|set|subscribe|sync|toggle|unsubscribe|update|upsert|write"
)

# A value in angle brackets is no placeholder for a result.
# A tool says by itself that there is no such file, and holding these back lost tasks.
NAMES_A_FILE = re.compile(r"path|file[ _-]?name|name[ _-]of[ _-](?:the[ _-])?file", re.IGNORECASE)
# An element with its attribute, a type, or a template's slot.
TAG_OR_TYPE = re.compile(
    r"[A-Z][a-z]+ \w+$|.* extends |your \w+$|(?:list|array|set|map|dict|tuple) of \w+$"
    r"|(?:\w\w?|article|aside|body|button|canvas|code|div|footer|form|header|iframe|img|input|label|link|main"
    r"|meta|nav|option|output|param|pre|script|section|select|slot|span|svg|table|template|textarea|video"
    r"|class|typename|typeof|keyof|struct|const|int|string) \w+$"
)
