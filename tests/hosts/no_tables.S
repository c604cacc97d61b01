/* Functions without unwind tables, which count their argument down. Each keeps unwritten space on
 * the stack, in which earlier calls have left their return addresses. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
    .text
FUNCTION(leaves_traces)
    sub $40, %rsp
    call 1f
    add $40, %rsp
1:  ret
END(leaves_traces)

FUNCTION(counts_in_bp)
    push %rbp
    push %rbx
    sub $264, %rsp
    mov %rdi, %rbp
1:  dec %rbp
    jz 2f
    jmp 1b
2:  add $264, %rsp
    pop %rbx
    pop %rbp
    ret
END(counts_in_bp)

FUNCTION(aligns_its_stack)
    push %rbp
    mov %rsp, %rbp
    push %r12
    sub $300, %rsp
    and $-64, %rsp
    call counts_in_bp
    lea -8(%rbp), %rsp
    pop %r12
    pop %rbp
    ret
END(aligns_its_stack)

FUNCTION(saves_by_moves)
    lea -280(%rsp), %rsp
    mov %rbp, 8(%rsp)
    mov %rdi, %rbp
1:  sub $1, %rbp
    jnz 1b
    mov 8(%rsp), %rbp
    lea 280(%rsp), %rsp
    ret
END(saves_by_moves)

/* Its code does not tell the size of its frame. */
FUNCTION(keeps_sp_elsewhere)
    mov %rsp, %r11
    sub $264, %rsp
1:  dec %rdi
    jnz 1b
    mov %r11, %rsp
    ret
END(keeps_sp_elsewhere)
    .section .note.GNU-stack, "", @progbits
