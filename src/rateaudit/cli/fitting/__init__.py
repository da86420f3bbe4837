"""What `rateaudit fit` needs: reading tables as people save them, fitting each model, and writing results."""
