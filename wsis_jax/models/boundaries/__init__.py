"""An HED-style boundary detector (Xie and Tu 2015) on a frozen backbone."""
