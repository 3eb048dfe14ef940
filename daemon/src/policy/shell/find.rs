//! `find`, whose arguments are an expression and not options.

use super::expand::Arg;
use super::place::Place;
use super::{Proof, listed, unproven};

const ALONE: &str = "( ) ! -not -a -and -o -or -print -print0 -prune -quit -ls -empty -true -false -depth -xdev \
    -executable -readable -writable";
const WITH_TEXT: &str = "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -maxdepth -mindepth \
    -size -mtime -mmin -ctime -cmin -atime -amin -newermt -perm -user -group -links -printf";

pub fn prove(args: &[Arg], place: &Place) -> Proof {
    let roots = args.iter().take_while(|arg| !arg.text.starts_with('-') && !listed("( !", &arg.text)).count();
    place.inside(".")?;
    args[..roots].iter().try_for_each(|root| place.inside(&root.text))?;
    let mut terms = args[roots..].iter();
    while let Some(Arg { text, .. }) = terms.next() {
        if listed(ALONE, text) {
            continue;
        }
        match terms.next().filter(|value| !value.globbed) {
            Some(value) if text == "-newer" => place.inside(&value.text)?,
            Some(_) if listed(WITH_TEXT, text) => {}
            _ => return unproven(&format!("find {text}")),
        }
    }
    Ok(())
}
