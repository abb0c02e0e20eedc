//! The words that announce a secret.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A person may have chosen it.
    Password,
    /// A machine made it.
    Token,
    /// The word has harmless meanings too, as "key" has.
    Doubtful,
    Pin,
}

pub struct Label {
    pub kind: Kind,
    /// The start of the whole word or identifier that holds the label, such as `DB_PASSWORD`.
    pub start: usize,
    pub end: usize,
}

/// These count wherever they stand in a word, since many languages inflect and compound them.
const PASSWORD_STEMS: &str = "password,passwd,passphrase,pass phrase,passcode,passwort,kennwort,\
    zugangscode,mot de passe,phrase secrète,phrase de passe,contraseña,contrasena,contrasenya,senha,\
    palavra-passe,wachtwoord,hasło,haslo,lösenord,passord,adgangskode,kodeord,salasana,heslo,şifre,\
    parola,parolă,jelsz,lozink,geslo,kata sandi,mật khẩu,парол,κωδικ,סיסמ,كلمة المرور,كلمة السر,\
    رمز عبور,گذرواژه,पासवर्ड,รหัสผ่าน,密码,密碼,口令,パスワード,パスフレーズ,비밀번호,비번,패스워드,암호,\
    identified by,requirepass,storepass,keypass,bindpw,rootpw,masterauth,securestring";
const TOKEN_STEMS: &str = "secret,token,apikey,bearer,authorization,credential,schlüssel,geheimnis,\
    jeton,segredo,sleutel,klucz,nyckel,anahtar,токен,ключ,секрет,密钥,密鑰,金鑰,秘钥,令牌,トークン,\
    シークレット,キー,秘密鍵,토큰,시크릿,키는,api 키";
const PIN_STEMS: &str = "geheimzahl,пин,暗証番号,pincode,pinkod";
/// These count only as a whole word, or a whole part of an identifier.
const PASSWORD_WORDS: &str = "pass,pwd,pw,psk,pword,mdp,clave";
const TOKEN_WORDS: &str = "clé,chave,chiave,llave";
const DOUBTFUL_WORDS: &str = "key,auth,session,sessionid,cookie,sig,pat";
/// One of these words before "key" makes the key a secret.
const SECRET_KEYS: &str = "access account activation admin api app application auth client deploy \
    encryption hmac licence license master pragma preshared private product recovery root secret \
    security service session shared signing sign subscription webhook wifi wpa write";
/// One of these words before a label makes it harmless, as in "public key".
const OPEN_KEYS: &str = "cache design foreign idempotency lookup next page partition primary pub \
    public publishable sort";
/// One of these words after a label names something about the secret, as in "password policy".
pub const ABOUT: &str = "algorithm arn cmd command count digest dir encoder endpoint env error expires \
    expiry field file files fingerprint format hash hasher hashers header hint id ids input kind label \
    len length manager max method min name names path pattern policy prefix prompt range re ref regex \
    reset salt size ttl type uri url var version";

pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether the word has a label in it, as the name of a variable for a secret does.
pub fn is_in(word: &str) -> bool {
    !find(word).is_empty()
}

/// Each cue, with its kind and whether it must be a whole word, and one automaton for them all.
type Cues = (Vec<(&'static str, Kind, bool)>, AhoCorasick);

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let lists = [
        (PASSWORD_STEMS, Kind::Password, false),
        (TOKEN_STEMS, Kind::Token, false),
        (PIN_STEMS, Kind::Pin, false),
        (PASSWORD_WORDS, Kind::Password, true),
        (TOKEN_WORDS, Kind::Token, true),
        (DOUBTFUL_WORDS, Kind::Doubtful, true),
        ("pin", Kind::Pin, true),
    ];
    let each = |(list, kind, is_whole)| str::split(list, ',').map(move |cue| (cue, kind, is_whole));
    let cues: Vec<_> = lists.into_iter().flat_map(each).collect();
    let automaton = AhoCorasick::new(cues.iter().map(|cue| cue.0)).expect("a constant list");
    (cues, automaton)
});

/// The labels in the text, in the order of the lists above.
pub fn find(text: &str) -> Vec<Label> {
    // A letter whose lowercase form has a different byte length is left alone, so that offsets stay
    // valid.
    let small = |c: char| c.to_lowercase().next().filter(|it| it.len_utf8() == c.len_utf8());
    let lowercase: String = text.chars().map(|c| small(c).unwrap_or(c)).collect();
    let (cues, automaton) = &*CUES;
    let mut found: Vec<_> = automaton.find_overlapping_iter(&lowercase).collect();
    found.sort_by_key(|it| it.pattern());
    let labels = found.into_iter().filter_map(|it| {
        let ((_, kind, is_whole), start, end) = (cues[it.pattern()], it.start(), it.end());
        let stands_alone = is_boundary(text, start) && is_boundary(text, end);
        let counts = (stands_alone || !is_whole) && !is_in_base64(text, start);
        counts.then(|| label(text, kind, start, end)).flatten()
    });
    labels.collect()
}

/// Whether `at` is inside a run of base64. A few kilobytes of base64 contain every short word by
/// chance.
pub fn is_in_base64(text: &str, at: usize) -> bool {
    const LEAST: usize = 40;
    let is_digit = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let (before, after) = text.as_bytes().split_at(at);
    let before = before.iter().rev().take(LEAST).take_while(is_digit);
    let run: Vec<&u8> = before.chain(after.iter().take(LEAST).take_while(is_digit)).collect();
    // A path, or a name in camel case, has fewer capitals.
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    run.len() >= LEAST && 5 * capitals > run.len()
}

/// Whether a word, or a part of an identifier such as `dbPass`, starts or ends here.
fn is_boundary(text: &str, at: usize) -> bool {
    let sides = text[..at].chars().next_back().zip(text[at..].chars().next());
    sides
        .is_none_or(|(a, b)| !is_cased(a) || !is_cased(b) || (a.is_lowercase() && b.is_uppercase()))
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

fn label(text: &str, kind: Kind, cue_start: usize, cue_end: usize) -> Option<Label> {
    /// No identifier is longer, and the bound keeps the work in proportion to the text.
    const REACH: usize = 40;
    let before = &text[text.ceil_char_boundary(cue_start.saturating_sub(REACH))..cue_start];
    let after = &text[cue_end..text.floor_char_boundary(cue_end + REACH)];
    // In a script without case, the value can follow with no space.
    let runs_on = text[cue_start..cue_end].ends_with(is_cased);
    let is_in_name = |c: char| runs_on && (is_cased(c) || c.is_ascii_digit() || "_-".contains(c));
    let ending = after.split(|c| !is_in_name(c)).next()?.trim_end_matches(['_', '-']);
    let start = cue_start - (before.len() - before.trim_end_matches(is_in_name).len());

    let previous = parts(before.trim_end_matches([' ', '_', '-'])).last().unwrap_or_default();
    let is_about = parts(ending).last().is_some_and(|last| is_among(ABOUT, last));
    if is_about || is_among(OPEN_KEYS, previous) {
        return None;
    }
    let name = &text[start..cue_end];
    let is_variable = name.contains('_') && !name.contains(char::is_lowercase);
    let is_secret_key = text[cue_start..cue_end].eq_ignore_ascii_case("key")
        && (is_variable || is_among(SECRET_KEYS, previous));
    let kind = match kind {
        Kind::Doubtful if is_secret_key => Kind::Token,
        // "Pass" is also a verb and a grade.
        Kind::Password
            if name.eq_ignore_ascii_case("pass") && !after.starts_with([':', '=', '"', '*']) =>
        {
            return None;
        }
        kind => kind,
    };
    Some(Label { kind, start, end: cue_end + ending.len() })
}

/// The words of a text, with identifiers taken apart.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let cuts = text.char_indices().map(|(at, _)| at).filter(|&at| at > 0 && is_boundary(text, at));
    let mut start = 0;
    cuts.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}
