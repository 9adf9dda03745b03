//! Spellings that LIBSVM's tools have and clap has not, rewritten before parsing.

use std::ffi::OsString;
use std::path::Path;

/// grid.py's long options, which have one dash.
const GRID_OPTIONS: [&str; 7] = ["-log2c", "-log2g", "-svmtrain", "-gnuplot", "-out", "-png", "-resume"];

/// Makes a program called `svm-train` into `millrace svm train`, `-w<LABEL> WEIGHT` into
/// `-w LABEL=WEIGHT`, and grid.py's `-log2c` into `--log2c`.
pub fn rewrite(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter().peekable();
    let mut rewritten: Vec<OsString> = arguments.next().into_iter().collect();
    let name = rewritten.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    if let Some(tool @ ("train" | "predict" | "scale" | "grid")) = name.and_then(|name| name.strip_prefix("svm-")) {
        rewritten = vec!["millrace".into(), "svm".into(), tool.into()];
    }
    while let Some(argument) = arguments.next() {
        let text = argument.to_str().unwrap_or_default();
        if let Some(label) = text.strip_prefix("-w").filter(|label| !label.is_empty() && !label.contains('=')) {
            let mut value = OsString::from(format!("{label}="));
            value.extend(arguments.next());
            rewritten.extend(["-w".into(), value]);
        } else if text == "-resume" && arguments.size_hint().0 > 1 {
            // Its file is optional, and the last argument is the data.
            let mut option = OsString::from("--resume");
            if let Some(file) = arguments.next_if(|next| !next.as_encoded_bytes().starts_with(b"-")) {
                option.extend(["=".into(), file]);
            }
            rewritten.push(option);
        } else if GRID_OPTIONS.contains(&text) {
            rewritten.push(format!("-{text}").into());
        } else if text == "--" {
            rewritten.push(argument);
            rewritten.extend(arguments.by_ref());
        } else {
            rewritten.push(argument);
        }
    }
    rewritten
}
