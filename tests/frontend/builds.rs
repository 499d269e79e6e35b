use surec::frontend::{Layout, Rank};

use crate::outline::outline;
use crate::{Project, compilers};

#[test]
fn a_makefiles_flags_leave_no_file_behind() {
    let project = Project::new(&[("a.c", "int x = A + B + C;"), ("b.h", "#define B 2"), ("more", "-DC=3 -MD")]);
    let flags = "-c -o a.o -MMD -MP -MF a.d -Wp,-MD,b.d -save-temps -g3 -P -O2 -Wall -Werror -pedantic-errors -flto \
                 -D A=1 -include b.h @more -x c++ other.o -lm -L lib -Wl,--gc-sections -T link.ld -fstack-usage";
    assert_eq!(project.view(flags, outline), "x Plus(Plus(1, 2), 3)");
    assert_eq!(std::fs::read_dir(project.path()).unwrap().count(), 3);
}

#[test]
fn flags_change_the_target() {
    let flags = "-funsigned-char -fshort-enums -fshort-wchar -fwrapv";
    let target = Project::new(&[("a.c", "")]).view(flags, |parsed| parsed.units[0].target);
    assert!(!target.char_signed && target.short_enums && target.wrapv);
    assert_eq!((target.wchar_t, target.wchar_signed), (Rank::Short, false));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn alignment_is_the_targets_own() {
    let long_long = |flags| Project::new(&[("a.c", "")]).view(flags, |parsed| parsed.units[0].target.long_long);
    assert_eq!(long_long("-m32"), Layout { size: 8, align: 4 });
    assert_eq!(long_long("-m32 -malign-double"), Layout { size: 8, align: 8 });
}

#[test]
fn cross_targets() {
    let Some(clang) = compilers().get(1).copied() else { return };
    let facts = |triple: &str| {
        let parsed =
            Project::new(&[("a.c", "#include <assert.h>")]).parse(clang, &format!("-target {triple} -nostdlibinc"));
        assert_eq!(parsed.errors, [], "for {triple}");
        let target = parsed.units[0].target;
        (target.int.size, target.pointer.size, target.long_long.align, target.big_endian, target.char_signed)
    };
    assert_eq!(facts("armv7m-none-eabi"), (4, 4, 8, false, false));
    assert_eq!(facts("avr"), (2, 2, 1, false, true));
    assert_eq!(facts("msp430"), (2, 2, 2, false, true));
    assert_eq!(facts("powerpc-none-eabi"), (4, 4, 8, true, false));
}
