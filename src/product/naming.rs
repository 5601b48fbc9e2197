//! The names of products, as their banners and the users' files spell them.

use super::ALL;
use crate::case::{Field, Label, Version};

/// What a library calls itself: the words before the version in the first line of its banner.
pub fn name_in_banner(banner: &str) -> Label {
    let line = banner.lines().next().unwrap_or_default().replace("(R)", "");
    let front: Vec<_> = line.split_whitespace().take_while(|word| Version::within(word).is_none()).collect();
    let front = front.join(" ").to_ascii_lowercase();
    let own = front.rsplit(':').find(|part| !part.trim().is_empty()).unwrap_or_default();
    let words = own.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !matches!(*it, "" | "version"));
    Label::read(&words.collect::<Vec<_>>().join("_")).unwrap_or(Label::new("unnamed_mpi"))
}

/// Any MPI may be named, since an unknown one is tested too. Only a slip of the pen is refused.
pub fn read_name(text: &str) -> Result<Label, String> {
    let name = Label::read(text)?;
    match ALL.iter().find(|it| strsim::damerau_levenshtein(it.name, name.as_str()) == 1) {
        Some(near) if super::named(name.as_str()).is_none() => {
            Err(format!("`{text}` is unknown; did you mean `{}`?", near.name))
        }
        _ => Ok(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_named_as_it_names_itself() {
        let banners = [
            ("Open MPI v5.0.11rc1, package: Open MPI Distribution", "open_mpi"),
            ("MPICH Version:\t4.2.3\nMPICH ABI: 16:3:4", "mpich"),
            ("MVAPICH2 Version      :\t2.3.7", "mvapich2"),
            ("MVAPICH-Plus Version: 4.0", "mvapich_plus"),
            ("Intel(R) MPI Library 2021.17 for Linux* OS\n", "intel_mpi_library"),
            ("MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)", "cray_mpich"),
            ("<b>\u{1b}Acme</b> MPI", "b_acme_b_mpi"),
            ("", "unnamed_mpi"),
        ];
        for (banner, name) in banners {
            assert_eq!(name_in_banner(banner).as_str(), name);
        }
    }

    #[test]
    fn only_a_near_miss_is_refused() {
        assert_eq!(read_name("open-mpi").unwrap_err(), "`open-mpi` is unknown; did you mean `openmpi`?");
        for name in ["ucc", "ucx", "OpenMPI", "cray_mpich"] {
            assert_eq!(read_name(name), Ok(Label::new(name)));
        }
    }
}
