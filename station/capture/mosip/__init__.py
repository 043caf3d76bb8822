"""Face and iris scanners that speak MOSIP's Secure Biometric Interface (SBI 0.9.5) on this computer."""
