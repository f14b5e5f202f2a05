#!/bin/bash
#SBATCH --job-name=train
#SBATCH --time=5
python3 train.py
