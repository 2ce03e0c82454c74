/* Preloaded on Linux, this makes a process see a processor that has AVX2 but no AVX-512.
 *
 * Each library has its own switch for that, and JAX's leaves its matrix products on AVX-512. All of
 * them ask the instruction CPUID, though, so we have it fault and answer in its place. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* GCC and Clang name the bits of the matrix extensions differently. */
enum {
    EXTENDED_FEATURES = 7,
    AMX_BITS = 1 << 22 | 1 << 24 | 1 << 25
};

static const unsigned char cpuid_opcode[] = {0x0f, 0xa2};

static long allow_cpuid(int allowed) {
    return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

static void answer_cpuid(int number, siginfo_t *cause, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const void *instruction;
    memcpy(&instruction, &registers[REG_RIP], sizeof instruction);
    if (cause->si_code != SI_KERNEL ||
        memcmp(instruction, cpuid_opcode, sizeof cpuid_opcode) != 0) {
        signal(number, SIG_DFL); /* A real fault, which recurs on return. */
        return;
    }
    unsigned leaf = (unsigned)registers[REG_RAX], subleaf = (unsigned)registers[REG_RCX];
    unsigned a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == EXTENDED_FEATURES && subleaf == 0) {
        b &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW |
               bit_AVX512VL);
        c &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512BITALG |
               bit_AVX512VPOPCNTDQ);
        d &= ~(bit_AVX512FP16 | (unsigned)AMX_BITS);
    } else if (leaf == EXTENDED_FEATURES && subleaf == 1) {
        a &= ~bit_AVX512BF16;
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += sizeof cpuid_opcode;
}

__attribute__((constructor)) static void hide_avx512(void) {
    struct sigaction action = {.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) != 0 || allow_cpuid(0) != 0) {
        perror("Cannot hide AVX-512: /proc/cpuinfo must list the flag cpuid_fault");
        _Exit(EXIT_FAILURE);
    }
}
