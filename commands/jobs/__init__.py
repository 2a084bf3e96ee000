"""sbatch, srun and salloc, and the options that they share."""
