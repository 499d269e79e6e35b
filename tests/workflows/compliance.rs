//! `surec report`.

use crate::support::*;

const APPROVED: &str =
    "[[deviation]]\ncheck = 'bounds'\nfiles = ['a.c']\nreason = 'hardware access'\napproved-by = 'the safety lead'\n";

fn rows(project: &Sandbox, name: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(project.root.join("out").join(name)).unwrap().records().map(Result::unwrap).collect()
}

/// The statuses of some rules, in a report on these files.
pub fn statuses<const N: usize>(files: &[(&str, &str)], options: &str, rules: [&str; N]) -> [String; N] {
    let project = Sandbox::with(files);
    project.sh(&format!("surec report -o out {options}")).says("Wrote out/index.html");
    let rows = rows(&project, "compliance-summary.csv");
    rules.map(|rule| rows.iter().find(|row| row[0] == format!("Rule {rule}")).unwrap()[3].to_owned())
}

#[test]
fn only_a_proof_makes_a_guideline_compliant() {
    let status = |files: &[(&str, &str)], options| statuses(files, options, ["18.1"]);
    assert_eq!(statuses(&[("a.c", SAFE)], "", ["18.1", "1.3", "20.5"]), ["Compliant", "Partly checked", "Not checked"]);
    assert_eq!(status(&[("a.c", &buggy())], ""), ["Violations"]);
    assert_eq!(status(&[("a.c", SAFE)], "--disable bounds"), ["Not checked"]);
    assert_eq!(status(&[("a.c", SAFE)], "--disable precondition"), ["Unproved"]);
    assert_eq!(status(&[("a.c", SAFE), ("b.c", UNMODELLED)], ""), ["Unproved"]);
    assert_eq!(status(&[("a.c", SAFE), ("b.c", "int f(void) { return +; }")], ""), ["Unproved"]);
    assert_eq!(status(&[("a.c", "int t[4]; int get(int i) { return t[i]; }")], ""), ["Conditional"]);
}

#[test]
fn a_violation_counts_against_its_own_rule() {
    const RULES: [&str; 8] = ["9.1", "18.1", "18.2", "18.3", "21.13", "21.17", "21.18", "22.2"];
    let twins = [
        ("int x; return x;", "int x = 0; return x;"),
        ("return a[4];", "return a[3];"),
        ("return (int)(a - b);", "return (int)(&a[1] - a);"),
        ("return a < b;", "return a < &a[1];"),
        ("return isalpha(-2);", "return isalpha(2);"),
        ("strcpy(a, \"four\"); return 0;", "strcpy(a, \"two\"); return 0;"),
        ("memset(a, 0, 5); return 0;", "memset(a, 0, 4); return 0;"),
        ("free(a); return 0;", "free(malloc(1)); return 0;"),
    ];
    let run = |body: &str| {
        let includes = "#include <ctype.h>\n#include <stdlib.h>\n#include <string.h>\n";
        statuses(&[("a.c", &format!("{includes}char a[4], b[4];\nint f(void) {{ {body} }}\n"))], "", RULES)
    };
    for (index, (bad, good)) in twins.into_iter().enumerate() {
        assert_eq!(run(bad)[index], "Violations", "{bad}");
        assert_eq!(run(good), ["Compliant"; 8], "{good}");
    }
}

#[test]
fn only_an_approved_record_is_a_deviation() {
    let status = |source: &str, settings: &str| statuses(&[("a.c", source), ("surec.toml", settings)], "", ["18.1"]);
    let allowed = buggy().replace(": 0;", ": 0; // surec: allow(bounds) two bits only");
    // No failing input is sought for what is allowed.
    assert_eq!(status(&allowed, ""), ["Unproved"]);
    assert_eq!(status(&buggy(), APPROVED), ["Deviations"]);
    assert_eq!(status(&buggy(), &APPROVED.replace("a.c", "b.c")), ["Violations"]);
    assert_eq!(
        status(&buggy(), &format!("{APPROVED}[[guideline]]\nid = '18.1'\ncategory = 'mandatory'\n")),
        ["Violations"]
    );

    let project = Sandbox::with(&[("a.c", &buggy()), ("surec.toml", APPROVED)]);
    project.sh("surec check").exits(0).says("1 allowed");
    project.write("surec.toml", "[[guideline]]\nid = '18.1'\ncategory = 'disapplied'\nreason = 'no'\n");
    project.sh("surec report -o out").exits(2).says("cannot be disapplied");
}

const ODD_NAME: &str = "=<script>alert('x')|\"a\".c";
const ODD_REASON: &str = "=1+1 <img src=x> \"quoted\" | `x`";

fn odd_project() -> Sandbox {
    let source = buggy().replace(": 0;", &format!(": 0; // surec: allow(bounds) {ODD_REASON}"));
    let project = Sandbox::with(&[(ODD_NAME, &source), ("b.c", BAD_CALL), ("c.c", UNMODELLED)]);
    project.write("d.c", "int zero(int n) { return n / 0; }\n");
    project.sh("surec report -o out --disable missing-noreturn,unreachable").exits(0);
    project
}

#[test]
fn names_and_reasons_stay_text() {
    let project = odd_project();
    assert_eq!(rows(&project, "deviations.csv")[0][3], format!("'{ODD_REASON}"));
    assert!(rows(&project, "findings.csv").iter().any(|row| row[0] == format!("'{ODD_NAME}")));
    assert!(project.read("out/report.md").contains(r#"=1+1 \<img src=x\> "quoted" \| \`x\`"#));
    let page = project.read("out/index.html");
    assert!(page.matches("<script").count() == 1 && !page.contains("<img"));
}

/// Uses the page as a reader would, and leaves what it saw in the title.
const DRIVER: &str = r##"<script>
const shown = () => [...document.querySelectorAll("#findings tbody tr")].filter(row => row.offsetHeight);
const set = (label, value) => {
  const control = document.querySelector(`#findings [aria-label=${label}]`);
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
};
const seen = [shown().length];
set("Verdict", "violated");
seen.push(shown().length);
set("Search", "share");
seen.push(shown().length);
const link = shown()[0].querySelector("a");
const line = document.querySelector(link.hash);
seen.push(line.checkVisibility());
addEventListener("hashchange", () => {
  seen.push(line.checkVisibility(), line.innerText.includes("divides by zero"), performance.getEntriesByType("resource").length);
  document.title = seen.join();
});
link.click();
</script>"##;

#[test]
fn the_page_filters_and_links_to_the_source_in_chromium() {
    if !has(&["chromium", "--version"]) {
        return;
    }
    let project = odd_project();
    project.write("driven.html", project.read("out/index.html").replace("</body>", &format!("{DRIVER}</body>")));
    let browser = "chromium $([ $(id -u) = 0 ] && echo --no-sandbox) --headless --disable-gpu --disable-quic --no-first-run \
                   --disable-background-networking --disable-component-update --disable-sync --user-data-dir=\"$HOME/profile\" \
                   --virtual-time-budget=5000 --dump-dom driven.html";
    project.sh(browser).exits(0).says("<title>4,2,1,false,true,true,0</title>");
}
