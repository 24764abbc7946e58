; formulafit-setup.exe. docs/it.md describes its switches and exit codes.
; Every name that it puts in the chosen folder has "formulafit" in it, and it deletes no other, nor one that it did not make.

Target amd64-unicode
; The quickest to build and to unpack, and well within the limit on size.
SetCompressor zlib
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

!include "${STAGE}/facts.nsh"
!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define PYTHON formulafit-python
!define ASIDE formulafit-python.old
!define MARK replaced-at-each-upgrade.txt
!define UNINSTALLER uninstall-formulafit.exe
!define KEY Software\Microsoft\Windows\CurrentVersion\Uninstall\formulafit
!define ADDIN $APPDATA\Microsoft\Excel\XLSTART\formulafit.xlam
!define ICON $INSTDIR\${PYTHON}\formulafit.ico
!define WORKBENCH "$SMPROGRAMS\formulafit workbench.lnk"
!define PROMPT "$SMPROGRAMS\formulafit command prompt.lnk"
; Windows allows a path 259 characters, and an upgrade adds ".old" to it.
!define /math LONGEST_FOLDER 254 - ${LONGEST_NAME}

!define FAILED 2
!define IN_USE 3
!define UNSUITABLE 4
!define ADDIN_PROBLEM 5

Name formulafit
OutFile "${OUT}"
InstallDir $LOCALAPPDATA\Programs\formulafit
InstallDirRegKey HKCU ${KEY} InstallLocation
BrandingText "formulafit ${VERSION}"
ShowInstDetails nevershow
ShowUninstDetails nevershow
VIProductVersion ${VERSION}.0
VIAddVersionKey ProductName formulafit
VIAddVersionKey ProductVersion ${VERSION}
VIAddVersionKey FileVersion ${VERSION}
VIAddVersionKey FileDescription "formulafit setup"
VIAddVersionKey LegalCopyright "MIT licence"

Var Old       ; the folder of the installation that is there, if any
Var Flags     ; for steps.py install
Var OldFlags  ; for putting the old version back as it was
Var Changed   ; how far a failed installation got: "", "removed" or "copied"
Var Greeting

!define MUI_ICON "${STAGE}/${PYTHON}/formulafit.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${STAGE}/panel.bmp"
!define MUI_WELCOMEPAGE_TITLE "Install formulafit ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "formulafit turns a table of lab results into a short formula for Excel and for your \
    report.$\r$\n$\r$\n$Greeting$\r$\n$\r$\nIt needs no administrator, no network and no other Python. It is free, \
    under the MIT licence; formulafit-licences.txt in its folder has the licences of its parts."
!define MUI_PAGE_CUSTOMFUNCTION_SHOW NameUpgradeButton
!insertmacro MUI_PAGE_WELCOME
!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipForUpgrade
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE CheckFolder
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "formulafit is installed"
!define MUI_FINISHPAGE_TEXT "The Start menu has the formulafit workbench, which opens in your browser.$\r$\n$\r$\n\
    $Greeting"
!define MUI_FINISHPAGE_TEXT_LARGE
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_TEXT "Open the workbench now"
!define MUI_FINISHPAGE_RUN_FUNCTION OpenWorkbench
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes formulafit and its Excel add-in. Your workbooks, results and trained \
    models stay, and exported workbooks go on working."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Runs steps.py of the installation in a folder. $0 is its exit code.
!macro Step folder arguments
    StrCpy $0 ${FAILED}
    ExecWait '"${folder}\${PYTHON}\pythonw.exe" "${folder}\${PYTHON}\steps.py" ${arguments}' $0
!macroend

!macro Stop code message
    MessageBox MB_OK|MB_ICONEXCLAMATION "${message}" /SD IDOK
    SetErrorLevel ${code}
    Abort
!macroend

; Sets $1 if a file that matches is in use. Windows lets nobody write to a DLL that is loaded.
!macro FindUsed folder pattern
    FindFirst $2 $3 "${folder}\${pattern}"
    ${DoWhile} $3 != ""
        FileOpen $4 "${folder}\$3" a
        ${IfThen} $4 == "" ${|} StrCpy $1 used ${|}
        FileClose $4
        FindNext $2 $3
    ${Loop}
    FindClose $2
!macroend

!macro DeleteProgram folder
    RMDir /r "${folder}\${PYTHON}"
    RMDir /r "${folder}\${ASIDE}"
    Delete "${folder}\formulafit.exe"
    Delete "${folder}\formulafit-licences.txt"
    Delete "${folder}\${UNINSTALLER}"
    RMDir "${folder}"
!macroend

!macro Shared un
    Function ${un}RunAlone
        System::Call 'kernel32::CreateMutex(p 0, i 0, t "formulafit-setup") p .r0 ?e'
        Pop $0
        ${If} $0 = 183 ; ERROR_ALREADY_EXISTS
            !insertmacro Stop ${IN_USE} "The installer or the uninstaller of formulafit is already running."
        ${EndIf}
    FunctionEnd

    ; Excel may hold unsaved work, so only the user closes it. Our own processes may have no window to close.
    Function ${un}WaitUntilUnused
        ${Do}
            StrCpy $1 ""
            ${If} $Old != ""
            ${OrIf} $Flags != ""
                !insertmacro FindUsed "$APPDATA\Microsoft\Excel\XLSTART" formulafit.xlam
            ${EndIf}
            !insertmacro FindUsed "$Old\${PYTHON}\Lib\site-packages" xlwings*.dll
            ${IfThen} $1 == "" ${|} ${Break} ${|}
            ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Excel is using the formulafit add-in. \
                Save your work, close Excel, and press Retry." /SD IDCANCEL IDRETRY`
                Goto used
            ${EndIf}
        ${Loop}

        ${GetParameters} $0
        ClearErrors
        ${GetOptions} $0 /CLOSE $5
        ${IfNotThen} ${Errors} ${|} StrCpy $5 agreed ${|}
        ${For} $6 1 5
            StrCpy $1 ""
            !insertmacro FindUsed "$Old\${PYTHON}" python3*.dll
            ${IfThen} $1 == "" ${|} Return ${|}
            ${If} $5 != agreed
                MessageBox MB_OKCANCEL|MB_ICONQUESTION "formulafit is running: a workbench, a search or a command. \
                    Download any result that you want to keep, then press OK to end it." /SD IDCANCEL IDCANCEL used
                StrCpy $5 agreed
            ${EndIf}
            !insertmacro Step $Old close
            Sleep 1000
        ${Next}
        MessageBox MB_OK|MB_ICONEXCLAMATION "formulafit could not be ended. Restart Windows and try again." /SD IDOK
    used:
        SetErrorLevel ${IN_USE}
        Quit
    FunctionEnd
!macroend
!insertmacro Shared ""
!insertmacro Shared un.

Function .onInit
    ${IfNot} ${AtLeastWin10}
        !insertmacro Stop ${UNSUITABLE} "formulafit needs Windows 10 or later."
    ${EndIf}
    Call RunAlone
    ReadRegStr $Old HKCU ${KEY} InstallLocation
    ${IfNotThen} ${FileExists} "$Old\${PYTHON}\${MARK}" ${|} StrCpy $Old "" ${|}
    ${GetParameters} $0
    ClearErrors
    ${GetOptions} $0 /NOEXCEL $1
    ${If} ${Errors}
        StrCpy $Flags excel
        StrCpy $Greeting "This installs the workbench and the Excel add-in, for you alone."
    ${Else}
        StrCpy $Greeting "This installs the workbench, for you alone."
    ${EndIf}
    ${If} $Old != ""
        ReadRegStr $0 HKCU ${KEY} DisplayVersion
        StrCpy $Greeting "This replaces version $0. Your workbooks, results and trained models stay as they are."
    ${EndIf}
FunctionEnd

Function NameUpgradeButton
    ${IfThen} $Old != "" ${|} SendMessage $mui.Button.Next ${WM_SETTEXT} 0 "STR:&Upgrade" ${|}
FunctionEnd

Function SkipForUpgrade
    ${IfThen} $Old != "" ${|} Abort ${|}
FunctionEnd

!macro RefuseTaken name proof
    ${If} ${FileExists} "$INSTDIR\${name}"
    ${AndIfNot} ${FileExists} "$INSTDIR\${proof}"
    ${AndIfNot} ${FileExists} "$INSTDIR\${UNINSTALLER}"
        !insertmacro Stop ${UNSUITABLE} "$INSTDIR already holds a ${name} that this installer did not put there. \
            Choose another folder, or move it away."
    ${EndIf}
!macroend

Function CheckFolder
    StrLen $0 $INSTDIR
    ${If} $0 > ${LONGEST_FOLDER}
        !insertmacro Stop ${UNSUITABLE} "This folder's path is too long. Choose one of at most ${LONGEST_FOLDER} characters."
    ${EndIf}
    RMDir "$INSTDIR\${PYTHON}" ; if an uninstaller had to leave it, empty
    !insertmacro RefuseTaken ${PYTHON} ${PYTHON}\${MARK}
    !insertmacro RefuseTaken ${ASIDE} ${ASIDE}\${MARK}
    !insertmacro RefuseTaken formulafit.exe ${PYTHON}\${MARK}
    ; A folder that is there stays: the user may have no right to make it again.
    StrCpy $1 ""
    ${IfNotThen} ${FileExists} "$INSTDIR\*.*" ${|} StrCpy $1 new ${|}
    CreateDirectory $INSTDIR
    ClearErrors
    GetTempFileName $0 $INSTDIR
    ${If} ${Errors}
        !insertmacro Stop ${UNSUITABLE} "You cannot write to $INSTDIR. Choose a folder of your own, such as \
            $LOCALAPPDATA\Programs\formulafit."
    ${EndIf}
    Delete $0
    ${IfThen} $1 == new ${|} RMDir $INSTDIR ${|}
FunctionEnd

Function OpenWorkbench
    Exec '"$INSTDIR\${PYTHON}\pythonw.exe" "$INSTDIR\${PYTHON}\steps.py" workbench'
FunctionEnd

!macro Status text
    SetDetailsPrint textonly
    DetailPrint "${text}"
    SetDetailsPrint none
!macroend

Section
    Call CheckFolder
    ${If} $Old == ""
    ${AndIf} ${FileExists} "$INSTDIR\${PYTHON}"
        StrCpy $Old $INSTDIR
    ${EndIf}
    Call WaitUntilUnused

    ; The old version is set aside until the new one has run.
    SetOutPath $TEMP
    ${If} $Old != ""
        !insertmacro Status "Setting the old version aside..."
        ${IfThen} ${FileExists} "${ADDIN}" ${|} StrCpy $OldFlags excel ${|}
        !insertmacro Step $Old remove
        ${IfThen} ${FileExists} "${ADDIN}" ${|} StrCpy $OldFlags "" ${|} ; it is another Python's
        StrCpy $Changed removed
        RMDir /r "$Old\${ASIDE}"
        ${Do}
            ClearErrors
            Rename "$Old\${PYTHON}" "$Old\${ASIDE}"
            ${IfNotThen} ${Errors} ${|} ${Break} ${|}
            ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "A program is using $Old\${PYTHON}. \
                Close it, and press Retry." /SD IDCANCEL IDRETRY`
                SetErrorLevel ${IN_USE}
                Abort
            ${EndIf}
        ${Loop}
    ${EndIf}

    !insertmacro Status "Copying files..."
    StrCpy $Changed copied
    SetOutPath "$INSTDIR\${PYTHON}"
    FileOpen $0 "$OUTDIR\${MARK}" w
    FileWrite $0 "Keep nothing of your own in this folder: upgrading or uninstalling formulafit deletes all of it."
    FileClose $0
    File /r "${STAGE}/${PYTHON}/"
    SetOutPath $INSTDIR

    !insertmacro Status "Preparing the first start. This may take a minute or two..."
    ${IfThen} ${Silent} ${|} StrCpy $Flags "$Flags silent" ${|}
    !insertmacro Step $INSTDIR "install $Flags"
    StrCpy $9 $0
    ${If} $9 != 0
    ${AndIf} $9 != ${ADDIN_PROBLEM}
        Call Undo
        !insertmacro Stop ${FAILED} "formulafit does not run in $INSTDIR, so nothing is changed. Your company may not \
            allow programs there: ask your IT department. Any details are in $LOCALAPPDATA\formulafit\addin.log."
    ${EndIf}
    StrCpy $Changed ""

    File "${STAGE}/formulafit.exe"
    File "${STAGE}/formulafit-licences.txt"
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
    CreateShortcut "${WORKBENCH}" "$INSTDIR\${PYTHON}\pythonw.exe" '"$INSTDIR\${PYTHON}\steps.py" workbench' \
        "${ICON}" 0 SW_SHOWNORMAL "" "Find a short formula for a table of lab results"
    ; A prompt cannot start in a network folder.
    StrCpy $0 $DOCUMENTS 2
    StrCpy $OUTDIR $DOCUMENTS
    ${IfThen} $0 == "\\" ${|} StrCpy $OUTDIR $PROFILE ${|}
    CreateShortcut "${PROMPT}" "$SYSDIR\cmd.exe" '/k set "PATH=$INSTDIR;%PATH%" & formulafit --help' "${ICON}"

    WriteRegStr HKCU ${KEY} DisplayName formulafit
    WriteRegStr HKCU ${KEY} DisplayVersion ${VERSION}
    WriteRegStr HKCU ${KEY} DisplayIcon "${ICON}"
    WriteRegStr HKCU ${KEY} Publisher "The formulafit maintainers"
    WriteRegStr HKCU ${KEY} InstallLocation $INSTDIR
    WriteRegStr HKCU ${KEY} UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU ${KEY} QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU ${KEY} EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU ${KEY} NoModify 1
    WriteRegDWORD HKCU ${KEY} NoRepair 1

    ${If} $Old != ""
        !insertmacro Status "Deleting the old version..."
        RMDir /r "$Old\${ASIDE}"
        ; One folder may have two spellings, so the names are not compared.
        ${IfNot} ${FileExists} "$Old\${PYTHON}"
            !insertmacro DeleteProgram $Old
        ${EndIf}
    ${EndIf}
    StrCpy $Greeting "The search is being compiled in the background, so a first search may wait a minute."
    ${If} $9 == 0
    ${AndIf} $Flags == excel
        StrCpy $Greeting "Excel will have a formulafit tab when you next start it.$\r$\n$\r$\n$Greeting"
    ${EndIf}
    SetErrorLevel $9
SectionEnd

Function Undo
    SetOutPath $TEMP
    !insertmacro Status "Undoing the changes..."
    ${If} $Changed == copied
        !insertmacro Step $INSTDIR close
        !insertmacro Step $INSTDIR remove
        RMDir /r "$INSTDIR\${PYTHON}"
        RMDir $INSTDIR
    ${EndIf}
    ${If} $Changed != ""
    ${AndIf} $Old != ""
        Rename "$Old\${ASIDE}" "$Old\${PYTHON}"
        !insertmacro Step $Old "install $OldFlags silent again"
    ${EndIf}
    StrCpy $Changed ""
    !insertmacro Status "Nothing is changed."
FunctionEnd

; NSIS calls this only once the user has closed the window.
Function .onInstFailed
    Call Undo
FunctionEnd

Function un.onInit
    Call un.RunAlone
    ; A copy of the uninstaller starts with its own folder, which is the user's.
    ReadRegStr $0 HKCU ${KEY} InstallLocation
    ${IfNot} ${FileExists} "$INSTDIR\${PYTHON}\${MARK}"
        ${If} $0 == ""
            !insertmacro Stop ${UNSUITABLE} "formulafit is not installed for this user."
        ${EndIf}
        StrCpy $INSTDIR $0
    ${EndIf}
FunctionEnd

Section Uninstall
    StrCpy $Old $INSTDIR
    Call un.WaitUntilUnused
    SetOutPath $TEMP
    !insertmacro Status "Removing formulafit..."
    !insertmacro Step $INSTDIR remove
    ; An antivirus program may have taken Python away.
    ${IfThen} $0 != 0 ${|} Delete "${ADDIN}" ${|}
    !insertmacro DeleteProgram $INSTDIR
    Delete "${WORKBENCH}"
    Delete "${PROMPT}"
    DeleteRegKey HKCU ${KEY}
    !insertmacro Status "Models trained in Excel stay in %LOCALAPPDATA%\formulafit."
SectionEnd
