//! Firmware for Arm and AVR, read with the cross-compilers and their own C libraries.

use crate::support::*;

const PORTABLE: &str = r#"
#include <stdint.h>
#include <stdio.h>
long minute(void) { return 60 * 1000; }
void report(void) { char text[7]; sprintf(text, "%d", *(volatile int *)0x60); puts(text); }
"#;

const AVR: &str = r#"
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <stdlib.h>
#include <util/atomic.h>
#include <util/crc16.h>
static volatile uint8_t head, received[32];
static const uint8_t levels[4] PROGMEM = {1, 2, 4, 8};
ISR(USART_RX_vect) { received[head] = UDR0; head = (head + 1) & 31; }
uint8_t place(void) { uint8_t at; ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { at = head; } return at; }
uint8_t level(void) { return pgm_read_byte(&levels[PINB & MASK]); }
uint16_t saved(void) { uint8_t b[2]; eeprom_read_block(b, (void *)8, 2); return _crc16_update(b[0], b[1]); }
void start(void) { char text[7]; strcpy_P(text, PSTR("ready")); itoa((int)TCNT1, text, 10); UDR0 = text[0]; sei(); }
"#;

const ARM: &str = r#"
#include <stdint.h>
#include <stdio.h>
uint32_t lock(void) { uint32_t was; __asm volatile("mrs %0, primask\n cpsid i" : "=r"(was) :: "memory"); return was; }
void unlock(uint32_t was) { __asm volatile("dsb 0xF; MSR primask, %0" :: "r"(was) : "memory"); }
void clear(uint32_t *word) { __asm volatile("str %1, [%0]" :: "r"(word), "r"(0) : "memory"); }
int main(void) { fputs("ready", stderr); return putchar('\n') < 0; }
"#;

const FOR_AVR: &str = "--format gcc --cc avr-gcc -- -mmcu=atmega328p -Os";
const FOR_ARM: &str = "--format gcc --cc arm-none-eabi-gcc -- -mcpu=cortex-m4 -mthumb -Os";

#[test]
fn an_avr_has_a_short_int_and_flash() {
    if !has(&["avr-gcc", "--version"]) {
        return;
    }
    let project = Sandbox::with(&[("portable.c", PORTABLE), ("avr.c", AVR)]);
    project.sh(&format!("surec check portable.c {FOR_AVR}")).exits(1).says("[overflow]").never_says("sprintf");
    project.sh(&format!("surec check avr.c {FOR_AVR} -DMASK=3")).exits(0);
    project.sh(&format!("surec check avr.c {FOR_AVR} -DMASK=7")).exits(1).says("avr.c:12:").says("[bounds]");
}

#[test]
fn a_cortex_m_has_barriers_and_newlibs_streams() {
    if !has(&["arm-none-eabi-gcc", "--version"]) {
        return;
    }
    let project = Sandbox::with(&[("portable.c", PORTABLE), ("arm.c", ARM)]);
    project.sh(&format!("surec check portable.c {FOR_ARM}")).exits(1).says("sprintf").never_says("[overflow]");
    let ran = project.sh(&format!("surec check arm.c {FOR_ARM}")).exits(1).says("arm.c:6:").says("[unsupported]");
    ran.never_says("arm.c:4:").never_says("arm.c:5:").never_says("arm.c:7:");
}
