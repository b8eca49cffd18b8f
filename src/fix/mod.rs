//! Writing an equivalent model that suits the providers and the release.
