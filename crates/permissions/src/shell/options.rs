//! Tells a program's options from its operands.

/// Follows the letters of one word.
const END: char = '\0';

/// What must be known of a program's options to find its files.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    /// Short options whose value is no file.
    pub(super) valued: &'static str,
    /// Short options whose value is a file that is read.
    pub(super) reading: &'static str,
}

#[derive(Default)]
pub(super) struct Arguments<'a> {
    letters: String,
    long: Vec<&'a str>,
    /// The values of short options that are no files.
    pub(super) values: Vec<(char, &'a str)>,
    /// The values of options that may be files.
    pub(super) files: Vec<&'a str>,
    pub(super) operands: Vec<&'a str>,
    /// Whether a long option may have taken the next word as its value. From there on each word
    /// counts both as an option and as an operand, where it could be either.
    pub(super) ambiguous: bool,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(words: &'a [String], syntax: Syntax) -> Self {
        let mut found = Self::default();
        let mut words = words.iter().map(String::as_str);
        let mut options_ended = false;
        while let Some(word) = words.next() {
            let option = word.strip_prefix('-').filter(|option| !option.is_empty());
            if option.is_none() || options_ended {
                found.operands.push(word);
            }
            match option.filter(|_| !options_ended || found.ambiguous) {
                None => {}
                Some("-") => options_ended = true,
                Some(option) if let Some(long) = option.strip_prefix('-') => {
                    let (name, value) =
                        long.split_once('=').map_or((long, None), |(n, v)| (n, Some(v)));
                    found.long.push(name);
                    found.files.extend(value);
                    found.ambiguous |= value.is_none();
                }
                Some(cluster) => found.cluster(cluster, &mut words, syntax),
            }
        }
        found
    }

    fn cluster(
        &mut self,
        cluster: &'a str,
        next: &mut dyn Iterator<Item = &'a str>,
        syntax: Syntax,
    ) {
        for (at, letter) in cluster.char_indices() {
            self.letters.push(letter);
            let reads = syntax.reading.contains(letter);
            if reads || syntax.valued.contains(letter) {
                let attached = Some(&cluster[at + letter.len_utf8()..]).filter(|v| !v.is_empty());
                match attached.or_else(|| if self.ambiguous { None } else { next.next() }) {
                    Some(file) if reads => self.files.push(file),
                    Some(value) => self.values.push((letter, value)),
                    None => {}
                }
                return;
            }
        }
        self.letters.push(END);
    }

    /// Whether `letter`, wherever it is given, is the last of its word.
    pub(super) fn ends_its_word(&self, letter: char) -> bool {
        self.letters.split(letter).skip(1).all(|after| after.starts_with(END))
    }

    /// Whether any of `options`, such as `-o --output`, is given. Long ones may be abbreviated.
    pub(super) fn has(&self, options: &str) -> bool {
        options.split_whitespace().any(|option| match option.strip_prefix("--") {
            Some(long) => self.long.iter().any(|given| long.starts_with(given)),
            None => option.chars().skip(1).any(|letter| self.letters.contains(letter)),
        })
    }

    /// Whether nothing is given but some of these short options.
    pub(super) fn has_only(&self, letters: &str) -> bool {
        self.long.is_empty()
            && self.letters.chars().all(|letter| letter == END || letters.contains(letter))
    }
}
