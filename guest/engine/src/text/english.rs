//! What the engine knows of English words. (Cyrillic ones are stemmed as Russian.)
//!
//! Stored postings and vectors depend on the stop words, the time words and the irregular forms, so
//! a change to those is a change of format.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before \
    being both but by can could d did do does doing don down during each few for from had has have \
    having he her here hers herself him himself his how i if in into is it its itself just ll m me \
    might more most must my myself no nor not of off on once only or other our ours out over own re s \
    same shall she should so some such t than that the their theirs them themselves then there these \
    they this those through to too under until up us ve very was we were what when where which while \
    who whom whose why will with would you your yours yourself \
    а в вы где да для до и из или к как когда кто ли меня мне мои моя мы на не но о он она они от по \
    с ты у что это я";

/// Words that do not change which fact a phrase names.
const FILLERS: &str = "a am an are at do does for has have i in is my of on s the to";

/// Words that stand where content should, as in "Note 14" and "untitled".
const STAND_INS: &str = "asdf bar blah doc document draft dummy entry example fact filler foo item line \
    memo memory misc n new note notes number ok page placeholder record reminder row sample task tbd \
    test testing text thing todo untitled x";

/// Words with which people steer a conversation or an edit, whatever it is about.
const SMALL_TALK: &str = "actually ahead alright already another answer anything approach argument back \
    bad best better bit block bug call carry change check clean clear code comment continue cool correct \
    delete difference done dont edit else error everything example explain file fine finish first fix \
    function get give go good great guess happen hello help hey hi hmm idea im instead issue keep know \
    last leave let like line little long look lot make maybe mean method move much name need never new \
    next nice nope nothing now oh ok okay old one option output part perfect pick please print problem \
    proceed put quick read really redo refactor remove rename repeat result retry revert right say second \
    see seem short shorter show simple something sorry sound start step still stop stuff sure take tell \
    thank thats thing think time try two typo undo use variable wait want way well whats work write wrong \
    yeah yep yes";

/// What people say to an assistant that needs nothing but the conversation to answer.
pub const IDLE_PROMPTS: [&str; 10] = [
    "continue",
    "rename this variable",
    "refactor this function",
    "explain this code",
    "fix the syntax error",
    "add a comment",
    "thanks, that works",
    "what is the difference between these two",
    "simplify this expression",
    "write a loop over the list",
];

/// Words with which a note says that something is not as it was.
const CHANGES: &str = "anymore changed deprecated dropped ended formerly gone increased instead longer \
    lowered migrated moved new now old previously raised reduced removed renamed replaced retired \
    stopped switched updated upgraded";

const TIME_WORDS: &str = "yesterday today tonight tomorrow ago last next recently week weeks weekend \
    month months year years monday tuesday wednesday thursday friday saturday sunday january february \
    march april june july august september october november december";

/// Each group stands for its first word.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,\
    buy bought,catch caught,choose chose chosen,come came,draw drew drawn,drink drank drunk,\
    drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,\
    forget forgot forgotten,get got gotten,give gave given,go went gone goes,grow grew grown,hear heard,\
    hold held,keep kept,know knew known,lose lost,make made,meet met,pay paid,ride rode ridden,run ran,\
    say said,see saw seen,sell sold,send sent,sing sang sung,sleep slept,speak spoke spoken,\
    spend spent,swim swam,take took taken,teach taught,tell told,think thought,throw threw thrown,\
    wear wore worn,win won,write wrote written,child children,person people,man men,woman women";

/// Each regular inflection's ending, and what replaces it in the base form.
const ENDINGS: [(&str, &str); 14] = [
    ("s", ""),
    ("ies", "y"),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("hes", "h"),
    ("oes", "o"),
    ("ed", ""),
    ("ed", "e"),
    ("ied", "y"),
    ("ing", ""),
    ("ing", "e"),
    ("ings", ""),
    ("ying", "ie"),
];

pub fn is_stop_word(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SET.contains(&*word.to_ascii_lowercase())
}

/// Whether a stop word has this stem, as "doings" has that of "do".
pub fn is_stop_stem(candidate: &str) -> bool {
    static SET: LazyLock<HashSet<String>> =
        LazyLock::new(|| STOP_WORDS.split(' ').map(stem).collect());
    SET.contains(candidate)
}

pub fn is_small_talk(keyword: &str) -> bool {
    static SET: LazyLock<HashSet<String>> =
        LazyLock::new(|| SMALL_TALK.split(' ').map(stem).collect());
    SET.contains(keyword)
}

pub fn tells_of_change(word: &str) -> bool {
    CHANGES.split(' ').any(|change| change == word)
}

/// Whether it speaks of the user's own team or household.
pub fn is_first_person_plural(word: &str) -> bool {
    ["we", "us", "our", "ours"].contains(&word)
}

pub fn opens_a_question(word: &str) -> bool {
    const OPENINGS: &str = "are did do does how is was were what when where which who whose why";
    OPENINGS.split(' ').any(|opening| opening == word)
}

/// Whether a prompt asks for something that is known, as opposed to giving a task.
pub fn looks_back(words: &[&str]) -> bool {
    const RECALLING: &str =
        "agreed ago decided discussed earlier mentioned recall remember remind said told yesterday";
    let is_among = |list: &str, word: &&str| list.split(' ').any(|it| it == *word);
    words.first().is_some_and(|word| opens_a_question(word))
        || words.iter().any(|word| is_among(RECALLING, word) || is_first_person_plural(word))
}

pub fn is_filler(word: &str) -> bool {
    FILLERS.split(' ').any(|filler| filler == word)
}

pub fn is_stand_in(word: &str) -> bool {
    STAND_INS.split(' ').any(|stand_in| stand_in == word)
}

/// The relation that a filler stands for, if it has one.
pub fn link(word: &str) -> Option<&'static str> {
    match word {
        "am" | "are" | "is" => Some("be"),
        "has" | "have" => Some("have"),
        _ => ["at", "for", "in", "of", "on", "to"].into_iter().find(|link| *link == word),
    }
}

pub fn is_time_word(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| TIME_WORDS.split(' ').collect());
    SET.contains(word)
}

pub fn asks_when(words: &[&str]) -> bool {
    matches!(
        words,
        ["when", ..]
            | ["how", "long", ..]
            | ["what" | "which", "year" | "month" | "day" | "date" | "time", ..]
    )
}

fn regular(word: &str) -> &str {
    static FORMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let groups = IRREGULAR.split(',').filter_map(|group| group.split_once(' '));
        groups.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    FORMS.get(word).unwrap_or(&word)
}

pub fn is_past(word: &str) -> bool {
    word.ends_with("ed") || regular(word) != word
}

pub fn stem(word: &str) -> String {
    // Longer runs are data, and the stemmers take quadratic time on some.
    if word.len() > 64 {
        return word.to_owned();
    }
    let is_cyrillic = word.starts_with(|c| ('а'..='я').contains(&c));
    let stemmer =
        Stemmer::create(if is_cyrillic { Algorithm::Russian } else { Algorithm::English });
    stemmer.stem(regular(word)).into_owned()
}

/// Whether two words differ at most in a plural or tense ending. The stemmer alone would also equate
/// "universe" with "university", and "Ann" with "Anne".
pub fn are_forms_of_one_word(a: &str, b: &str) -> bool {
    let share_a_base = || bases(a).iter().any(|base| bases(b).contains(base));
    stem(a) == stem(b) && (!a.is_ascii() || share_a_base())
}

/// The word, and each word that it could be an inflection of.
fn bases(word: &str) -> Vec<String> {
    let word = regular(word);
    let mut bases = vec![word.to_owned()];
    for (ending, in_its_place) in ENDINGS {
        let Some(base) = word.strip_suffix(ending).filter(|base| !base.is_empty()) else {
            continue;
        };
        bases.push(format!("{base}{in_its_place}"));
        if ["ed", "ing"].contains(&ending)
            && let [.., before, last] = base.as_bytes()
            && before == last
        {
            bases.extend(base.get(..base.len() - 1).map(String::from));
        }
    }
    bases
}
