# LLVM-MCA-BEGIN axpy
  vmovups (%rsi,%rax,4), %ymm1
  vfmadd213ps (%rdi,%rax,4), %ymm0, %ymm1
  vmovups %ymm1, (%rdi,%rax,4)
  addq $8, %rax
# LLVM-MCA-END

# LLVM-MCA-BEGIN sum
  vaddps (%rdi,%rax,4), %ymm0, %ymm0
  addq $8, %rax
# LLVM-MCA-END
