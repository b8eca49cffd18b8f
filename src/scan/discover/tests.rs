use tempfile::TempDir;

use super::*;

fn tree(files: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "x").unwrap();
    }
    folder
}

fn search(folder: &TempDir, paths: &[&str]) -> Search {
    Search::new(paths.iter().map(|path| folder.path().join(path)))
}

fn names(search: &Search) -> Vec<String> {
    search.find().unwrap().files.into_iter().map(|file| file.name).collect()
}

#[test]
fn extensions_match_in_any_case_and_the_rest_is_counted() {
    let zoo = tree(&["b/Net.ONNX", "a.Ort", "._a.onnx", "a.onnx.data", "old.tar.gz", ".git/annex/x.onnx"]);
    assert_eq!(names(&search(&zoo, &[""])), ["a.Ort", "b/Net.ONNX"]);
    let onnx_only = Search { formats: Formats::Onnx, ..search(&zoo, &[""]) }.find().unwrap();
    let expected = PassedOver { ort_files: 1, archives: 1, sidecars: 1, other_files: 1, ..PassedOver::default() };
    assert_eq!(onnx_only.passed_over, expected);
}

#[test]
fn several_paths_keep_the_shortest_prefix_that_tells_them_apart() {
    let zoo = tree(&["a/v1/m.onnx", "b/v1/m.onnx", "b/v2/m.onnx", "blob"]);
    assert_eq!(names(&search(&zoo, &["b/v1", "b/v2"])), ["v1/m.onnx", "v2/m.onnx"]);
    assert_eq!(names(&search(&zoo, &["a/v1", "b/v1"])), ["a/v1/m.onnx", "b/v1/m.onnx"]);
    assert_eq!(names(&search(&zoo, &["b/v1/m.onnx", "b/v2/m.onnx"])), ["v1/m.onnx", "v2/m.onnx"]);
    assert_eq!(names(&search(&zoo, &["a/v1/m.onnx", "blob"])), ["blob", "m.onnx"]);
}

#[test]
fn overlapping_paths_give_each_model_once() {
    let zoo = tree(&["zoo/sub/m.onnx"]);
    assert_eq!(names(&search(&zoo, &["zoo", "zoo/sub/.."])), ["sub/m.onnx"]);
    assert_eq!(names(&search(&zoo, &["zoo/sub/m.onnx", "zoo/sub", "zoo"])), ["zoo/sub/m.onnx"]);
}

#[test]
fn exclusion_wins_over_inclusion() {
    let zoo = tree(&["app/a.onnx", "app/old/b.onnx", "lab/c.onnx"]);
    let filtered = Search { include: vec!["app/*".into()], exclude: vec!["old".into()], ..search(&zoo, &[""]) };
    assert_eq!(names(&filtered), ["app/a.onnx"]);
}

#[test]
fn only_the_globs_without_effect_are_warned_of() {
    let zoo = tree(&["app/a.onnx", "app/b.onnx", "app/notes.txt", "old/c.onnx"]);
    let warnings = |include: &str, exclude: &str| {
        let [include, exclude] = [include, exclude].map(|globs| globs.split_whitespace().map(Into::into).collect());
        Search { include, exclude, ..search(&zoo, &[""]) }.find().unwrap().warnings()
    };
    assert_eq!(warnings("app *.onnx", "old/ ?.onnx b.* !a.onnx"), [""; 0]);
    assert_eq!(
        warnings("app *.txt", "odl"),
        ["the include glob `*.txt` matches no model", "the exclude glob `odl` matches no model"]
    );
    assert!(warnings("", "old !old/c.onnx")[0].text.starts_with("the exclude glob `!old/c.onnx` takes no model back"));
}

#[test]
fn finding_nothing_says_what_was_passed_over() {
    let zoo = tree(&["pack.tar.gz", "notes.txt"]);
    let error = search(&zoo, &[""]).find().err().unwrap().to_string();
    assert!(error.ends_with("passed over 1 archive (use --archives), 1 other file"), "{error}");
    assert_eq!(search(&zoo, &["absent"]).find().err().unwrap().kind(), ErrorKind::Unreachable);
}

#[cfg(unix)]
#[test]
fn links_are_followed_without_looping_or_counting_a_folder_twice() {
    let zoo = tree(&["zoo/v3/m.onnx", "store/n.onnx"]);
    for (link, target) in [
        ("zoo/latest", "v3"),
        ("zoo/v3/loop", ".."),
        ("zoo/shared", "../store"),
        ("store/back", "../zoo"),
        ("zoo/gone.onnx", "nowhere"),
        ("zoo/mount", "nowhere"),
        ("alias", "zoo"),
    ] {
        std::os::unix::fs::symlink(target, zoo.path().join(link)).unwrap();
    }
    for top in ["zoo", "alias"] {
        assert_eq!(names(&search(&zoo, &[top])), ["gone.onnx", "mount", "shared/n.onnx", "v3/m.onnx"]);
    }
    assert_eq!(names(&search(&zoo, &["zoo", "zoo/mount"])).iter().filter(|name| name.ends_with("mount")).count(), 1);
}
